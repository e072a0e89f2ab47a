/* Uses CPU time in known places, and minds its signals. */
#include "scene.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#ifdef __x86_64__
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

static char **words;
static volatile sig_atomic_t urgent, profiled;

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Reading that clock lets the scheduler in. Done often on a busy machine, it keeps the kernel's
 * tick, and so the timers, from ever finding this thread at work. */
#define BURNER(name)                                         \
    APART void name(double ms)                               \
    {                                                        \
        for (double end = cpu_ms() + ms; cpu_ms() < end;)    \
            for (int i = 0; i < 20000000; i++)               \
                __asm__ volatile("" : "+r"(i) : "r"(#name)); \
    }
BURNER(heavy)
BURNER(light)
BURNER(masked)
BURNER(iso)

static void *masked_thread(void *unused)
{
    sigset_t now;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, SIGURG));
    masked(200);
    return keep(unused);
}

static int iso_thread(void *unused)
{
    iso(200);
    return keep(unused) != NULL;
}

APART void shares(void)
{
    sigset_t all;
    pthread_t first;
    thrd_t second;
    CHECK(thrd_create(&second, iso_thread, NULL) == thrd_success);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    CHECK(pthread_create(&first, NULL, masked_thread, NULL) == 0);
    heavy(400);
    usleep(100000);
    if (fork() == 0) {
        light(200);
        _exit(0);
    }
    wait(NULL);
    pthread_join(first, NULL);
    thrd_join(second, NULL);
}

static void *brief_thread(void *unused)
{
    double start = cpu_ms();
    for (int i = 0; i < 800000; i++)
        __asm__ volatile("" : "+r"(i));
    *(double *)unused += cpu_ms() - start;
    return NULL;
}

APART void brief_threads(void)
{
    double total = 0;
    for (pthread_t thread; total < 400; pthread_join(thread, NULL))
        CHECK(pthread_create(&thread, NULL, brief_thread, &total) == 0);
}

APART void blocking(void)
{
    for (int i = 0; i < 1500; i++) {
        for (int j = 0; j < 200000; j++)
            __asm__ volatile("" : "+r"(j));
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0);
        CHECK(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, NULL) == 0);
    }
    errno = EDOM;
    heavy(20);
    CHECK(errno == EDOM);
    CHECK(open("/dev/null", O_RDONLY) == 3);
}

static void on_signal(int number)
{
    urgent += number == SIGURG;
    profiled += number == SIGPROF;
}

APART void own_signals(void)
{
    struct sigaction old;
    sigset_t set, pending;
    CHECK(sigaction(SIGURG, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    signal(SIGPROF, on_signal);
    CHECK(signal(SIGURG, on_signal) == SIG_DFL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    heavy(150);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    CHECK(profiled > 0 && urgent == 0);
    raise(SIGURG);
    CHECK(urgent == 1);

    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    light(150);
    CHECK(sigtimedwait(&set, NULL, &(struct timespec){0}) < 0);
    raise(SIGURG);
    CHECK(urgent == 1 && sigpending(&pending) == 0 && sigismember(&pending, SIGURG));
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    CHECK(urgent == 2);

    /* NOLINTBEGIN(clang-analyzer-unix.Vfork): as Python's subprocess does */
    if (vfork() == 0) {
        signal(SIGURG, SIG_DFL);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-unix.Vfork) */
    wait(NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGURG);
    sigdelset(&set, SIGURG);
    CHECK(urgent == 2 && sigsuspend(&set) < 0 && urgent == 3);
}

/* Runs the rest of the command line as a container would, with perf events refused. */
APART void sandbox(void)
{
#ifdef __x86_64__
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
#endif
    execv(words[2], words + 2);
}

APART void clock_reads(void)
{
    struct timespec now;
    for (int i = 0; i < 2000000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv)
{
    words = argv;
    SCENE(shares)
    SCENE(brief_threads)
    SCENE(blocking)
    SCENE(own_signals)
    SCENE(sandbox)
    SCENE(clock_reads)
    return 2;
}
