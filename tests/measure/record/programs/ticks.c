/* Hosts whose signals, masks and stacks a sampler inside the process could upset. Each scene checks
 * what it sees, and passes when it is run alone too. */
#include "scene.h"
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tally/span.h>
#include <time.h>
#include <unistd.h>

enum { SPELL_MS = 40, PAINTED = 16 << 10, PAINT = 0x5a, ROOMY = 64 << 10, CRAMPED = 2048 };

static volatile unsigned long spins;

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void burn(void)
{
    for (long until = cpu_ms() + SPELL_MS; cpu_ms() < until;)
        for (int i = 0; i < 50000; i++)
            spins++;
}

APART void work(void)
{
    burn();
}

static atomic_int caught;

static void count(int number)
{
    caught += number > 0;
}

/* A standard signal is dropped if another of its number is pending, so each is sent while any tick
 * that shared its number would be. */
static void every_signal(void)
{
    sigset_t all, none, pending;
    sigfillset(&all);
    sigemptyset(&none);
    int sent = 0;
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof(uint64_t)) == 0);
    work();
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGCONT && signal(number, count) != SIG_ERR)
            sent += raise(number) == 0;
    CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0 && caught == sent && sent > 50);
}

static void work_then_wait(int number)
{
    sigset_t none;
    sigemptyset(&none);
    burn();
    caught += number && ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) == 0;
}

static void handle(int flags, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, kept;
    if (flags)
        sigemptyset(&action.sa_mask);
    else
        memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &kept) == 0);
    uint64_t unblockable = 1U << (SIGKILL - 1) | 1U << (SIGSTOP - 1), given, got;
    memcpy(&given, &action.sa_mask, sizeof given);
    memcpy(&got, &kept.sa_mask, sizeof got);
    CHECK(got == (given & ~unblockable));
    raise(SIGUSR1);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

static void handlers(void)
{
    static char room[ROOMY];
    stack_t stack;
    sigset_t own;
    handle(0, work_then_wait);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    CHECK(sigaltstack(&(stack_t){room, 0, sizeof room}, &stack) == 0 &&
          stack.ss_flags == SS_DISABLE);
    handle(SA_ONSTACK, work_then_wait);
    CHECK(caught == 2);
    if (!sigsetjmp(way_out, 0))
        handle(SA_ONSTACK, jump_out);
    sigemptyset(&own);
    sigaddset(&own, SIGUSR1);
    CHECK(sigprocmask(SIG_UNBLOCK, &own, NULL) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &stack) == 0 && stack.ss_sp == room);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    work();
}

/* What lies beyond the calls that burn makes must be as it was left. */
APART void *watch_own_stack(void *unused)
{
    volatile char *beyond = (char *)__builtin_frame_address(0) - PAINTED - 512;
    cpu_ms();
    for (int i = 0; i < PAINTED; i++)
        beyond[i] = PAINT;
    burn();
    for (int i = 0; i < PAINTED; i++)
        CHECK(beyond[i] == PAINT);
    return unused;
}

static void own_stack(void)
{
    pthread_t thread;
    watch_own_stack(NULL);
    CHECK(pthread_create(&thread, NULL, watch_own_stack, NULL) == 0 && !pthread_join(thread, NULL));
}

static void cramped_stack(void)
{
    static char room[ROOMY];
    stack_t cramped = {room + ROOMY / 2, 0, CRAMPED};
    if (sigaltstack(&cramped, NULL) != 0) /* some kernels want more than that themselves */
        exit(77);
    work();
    for (size_t i = 0; i < sizeof room; i++)
        CHECK(!room[i]);
}

static sem_t waiting;

static void note_cleanup(void *unused)
{
    caught += !unused;
}

static void *wait_for_ever(void *room)
{
    if (room)
        CHECK(sigaltstack(&(stack_t){room, 0, ROOMY}, NULL) == 0);
    pthread_cleanup_push(note_cleanup, NULL);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS,
                          NULL); /* NOLINT(cert-pos47-c): so it is signalled */
    sem_post(&waiting);
    for (;;)
        pause();
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    static char room[ROOMY];
    sem_init(&waiting, 0, 0);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, wait_for_ever, i == 2 ? room : NULL) == 0);
        sem_wait(&waiting);
        CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result) &&
              result == PTHREAD_CANCELED);
    }
    CHECK(caught == 3 && setuid(getuid()) == 0);
    work();
}

static void reap(long child)
{
    int status;
    CHECK(child > 0 && waitpid((pid_t)child, &status, 0) == child && status == 0);
}

/* Launchers do this between fork and exec. */
static void raw_reset(void)
{
    const uint64_t usual[4] = {0};
    pid_t child = fork();
    for (long number = 1; !child && number <= SIGRTMAX; number++)
        syscall(SYS_rt_sigaction, number, usual, NULL, sizeof(uint64_t));
    if (!child) {
        work();
        _exit(0);
    }
    reap(child);
}

APART int in_clone(void *unused)
{
    burn();
    return unused != NULL;
}

APART void in_bare_fork(void)
{
    burn();
    _exit(0);
}

APART void in_raw_clone(void)
{
    burn();
    _exit(spins == 0);
}

static void bare_children(void)
{
    static char room[ROOMY];
    long child = _Fork();
    if (!child)
        in_bare_fork();
    reap(child);
    reap(clone(in_clone, room + sizeof room, SIGCHLD, NULL));
    if (!(child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)))
        in_raw_clone();
    reap(child);
}

static void unseen_child(void)
{
#ifdef __x86_64__
    long child = SYS_fork;
    __asm__ volatile("syscall" : "+a"(child) : : "rcx", "r11", "memory");
    if (!child)
        in_raw_clone();
    reap(child);
#endif
}

int main(int argc, char **argv)
{
    TALLY_SPAN("scene"); /* a program that has spans is sampled from inside */
    SCENE(every_signal)
    SCENE(handlers)
    SCENE(own_stack)
    SCENE(cramped_stack)
    SCENE(cancellation)
    SCENE(raw_reset)
    SCENE(bare_children)
    SCENE(unseen_child)
    return 1;
}
