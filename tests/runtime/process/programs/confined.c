/* Hosts that take something away from themselves: files, descriptors, memory or system calls. */
#include "runtime/span/programs/cases.h"
#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void *one_span(void *unused)
{
    TALLY_SPAN("work");
    return unused;
}

static void forbid(unsigned call, unsigned action)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
                                  BPF_STMT(BPF_RET, action), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static void spans_on_two_threads(void)
{
    one_span(NULL);
    on_thread(one_span, NULL);
}

static void killed_for_opening(void)
{
    forbid(SYS_openat, SECCOMP_RET_KILL_PROCESS);
    spans_on_two_threads();
}

static void trapped_for_unlinking_and_listing(void)
{
    one_span(NULL);
    forbid(SYS_getdents64, SECCOMP_RET_TRAP);
    forbid(SYS_unlinkat, SECCOMP_RET_TRAP);
#ifdef SYS_unlink
    forbid(SYS_unlink, SECCOMP_RET_TRAP);
#endif
    on_thread(one_span, NULL);
}

static void killed_for_rebooting(void)
{
    signal(SIGCHLD, (void (*)(int))abort);
    forbid(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
    spans_on_two_threads();
    CHECK(tally_spans_snapshot(NULL, NULL) == 0);
}

static void confined_and_leaves_main(void)
{
    forbid(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
    one_span(NULL);
    while (access(getenv("TALLY_OUT"), F_OK) != 0)
        usleep(1000);
    pthread_exit(NULL);
}

static void plain(void)
{
    one_span(NULL);
}

static void close_stderr(void)
{
    fclose(stderr);
}

static void closes_stderr_at_exit(void)
{
    one_span(NULL);
    atexit(close_stderr);
}

static void reuses_stderr(void)
{
    one_span(NULL);
    fclose(stderr);
    CHECK(open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600) == STDERR_FILENO);
}

static void redirects_stderr(void)
{
    one_span(NULL);
    CHECK(freopen("log", "w", stderr));
}

static void closes_stderr_and_waits(void)
{
    one_span(NULL);
    close(STDERR_FILENO);
    getchar();
}

static void reuses_every_descriptor(void)
{
    one_span(NULL);
    int data = open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int fd = 3; fd < 200; fd++)
        CHECK(dup2(data, fd) == fd);
    close(STDERR_FILENO);
}

static void lists_descriptors(void)
{
    one_span(NULL);
    for (int fd = 3; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d %d\n", fd, fcntl(fd, F_GETFD));
}

static void lists_environment(void)
{
    one_span(NULL);
    for (char **entry = environ; *entry; entry++)
        printf("%.*s\n", (int)strcspn(*entry, "="), *entry);
}

static void locks_its_memory(void)
{
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) == 0);
    CHECK(getuid() != 0 || setuid(65534) == 0);
    one_span(NULL);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        exit(1);
    TALLY_SPAN("locked");
}

static pthread_barrier_t measured;

static void *span_between_barriers(void *unused)
{
    pthread_barrier_wait(&measured);
    pthread_barrier_wait(&measured);
    one_span(NULL);
    pthread_barrier_wait(&measured);
    pthread_barrier_wait(&measured);
    return unused;
}

/* In KiB: for the first span, and for another thread's. */
static void prints_address_space(void)
{
    pthread_t thread;
    pthread_barrier_init(&measured, NULL, 2);
    CHECK(pthread_create(&thread, NULL, span_between_barriers, NULL) == 0);
    pthread_barrier_wait(&measured);
    long start = status_of("VmSize:");
    one_span(NULL);
    long first = status_of("VmSize:");
    pthread_barrier_wait(&measured);
    pthread_barrier_wait(&measured);
    printf("[%ld, %ld]\n", first - start, status_of("VmSize:") - first);
    pthread_barrier_wait(&measured);
    pthread_join(thread, NULL);
}

/* Leaves ever more room, so that each of our mappings is the one to fail in its turn. */
static void little_address_space(void)
{
    long size = status_of("VmSize:");
    for (long spare = 0; spare < 3500; spare += 60) {
        int status;
        if (fork() == 0) {
            rlim_t limit = (rlim_t)(size + spare) << 10;
            CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
            one_span(NULL);
            exit(0);
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
}

MAIN(CASE(killed_for_opening), CASE(trapped_for_unlinking_and_listing), CASE(killed_for_rebooting),
     CASE(confined_and_leaves_main), CASE(plain), CASE(closes_stderr_at_exit), CASE(reuses_stderr),
     CASE(redirects_stderr), CASE(closes_stderr_and_waits), CASE(reuses_every_descriptor),
     CASE(lists_descriptors), CASE(lists_environment), CASE(locks_its_memory),
     CASE(prints_address_space), CASE(little_address_space))
