/* Scenes for the sampler. Each prints what its own clocks measured, as "NAME MILLISECONDS". */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline)) static
#define NO_TAIL_CALL __asm__ volatile("" ::: "memory")
#define TIMED(clock, name, action)                      \
    do {                                                \
        double start_ = ms_of(clock);                   \
        action;                                         \
        printf("%s %f\n", name, ms_of(clock) - start_); \
    } while (0)

enum { BURST_MS = 60, WAIT_MS = 300 };

static void check(int holds)
{
    if (!holds) {
        perror("scenes");
        _exit(9);
    }
}

static double ms_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Whether `spin` stays where it is until the input is closed. */
static int lingers;

KEPT void spin(double ms)
{
    for (double end = ms_of(CLOCK_THREAD_CPUTIME_ID) + ms; ms_of(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 300000; i++)
            NO_TAIL_CALL;
    char byte;
    check(!lingers || read(STDIN_FILENO, &byte, 1) >= 0);
}

KEPT void in_user(double ms)
{
    spin(ms);
    NO_TAIL_CALL;
}

KEPT void in_kernel(double ms)
{
    static char buffer[1 << 18];
    int fd = open("/dev/urandom", O_RDONLY);
    for (double end = ms_of(CLOCK_THREAD_CPUTIME_ID) + ms; ms_of(CLOCK_THREAD_CPUTIME_ID) < end;)
        check(read(fd, buffer, sizeof buffer) > 0);
    close(fd);
}

static void both_sides(void)
{
    TIMED(CLOCK_THREAD_CPUTIME_ID, "in_kernel", in_kernel(3 * BURST_MS));
    TIMED(CLOCK_THREAD_CPUTIME_ID, "in_user", in_user(2 * BURST_MS));
}

/* The frames take far more than any copy of the stack. */
KEPT void descend(int levels)
{
    char room[30000];
    __asm__ volatile("" : : "r"(room) : "memory");
    lingers = 1;
    if (levels)
        descend(levels - 1);
    else
        in_user(BURST_MS);
    NO_TAIL_CALL;
}

static void on_signal(int number)
{
    in_user(BURST_MS + number);
    NO_TAIL_CALL;
}

KEPT void signalled(void)
{
    check(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0 &&
          raise(SIGUSR1) == 0);
    NO_TAIL_CALL;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int sockets[2];

KEPT void *idle_worker(void *unused)
{
    prctl(PR_SET_NAME, "pool");
    pthread_mutex_lock(&mutex);
    while (!unused)
        pthread_cond_wait(&never, &mutex);
    return NULL;
}

KEPT void on_condition(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_MS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&mutex);
    check(pthread_cond_timedwait(&never, &mutex, &until) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
}

KEPT void on_socket(void)
{
    char byte;
    check(read(sockets[0], &byte, 1) == 1);
}

KEPT void on_child(pid_t child)
{
    check(waitpid(child, NULL, 0) == child);
}

/* alloca gives it a frame pointer, which the kernel does not tell of a blocked thread. */
KEPT void in_naps(int count)
{
    char *room = alloca((size_t)count * 16);
    __asm__ volatile("" : : "r"(room) : "memory");
    while (count--)
        check(poll(NULL, 0, 2) == 0);
}

static pid_t start_writer(void)
{
    pid_t child = fork();
    if (child)
        return child;
    check(poll(NULL, 0, WAIT_MS) == 0 && write(sockets[1], "x", 1) == 1 &&
          poll(NULL, 0, 2 * WAIT_MS) == 0);
    _exit(0);
}

static void waits(void)
{
    static volatile int naps = 100;
    pthread_t thread;
    for (int i = 0; i < 20; i++)
        check(pthread_create(&thread, NULL, idle_worker, NULL) == 0);
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    TIMED(CLOCK_MONOTONIC, "on_condition", on_condition());
    pid_t child = start_writer();
    TIMED(CLOCK_MONOTONIC, "on_socket", on_socket());
    TIMED(CLOCK_MONOTONIC, "on_child", on_child(child));
    TIMED(CLOCK_MONOTONIC, "in_naps", in_naps(naps));
}

KEPT void *late_thread(void *unused)
{
    prctl(PR_SET_NAME, "late");
    in_user(BURST_MS);
    return unused;
}

KEPT void late_child(void)
{
    in_user(BURST_MS);
    _exit(0);
}

/* For each byte of input, it works in a new thread and in a new process, and then answers. */
KEPT void serve(void)
{
    char byte;
    pthread_t thread;
    for (;;) {
        check(puts("ready") >= 0 && fflush(stdout) == 0);
        ssize_t got = read(STDIN_FILENO, &byte, 1);
        check(got >= 0);
        if (!got)
            return;
        check(pthread_create(&thread, NULL, late_thread, NULL) == 0);
        pthread_join(thread, NULL);
        pid_t child = fork();
        if (!child)
            late_child();
        on_child(child);
    }
}

KEPT void as_daemon(void)
{
    check(daemon(1, 0) == 0);
    check(getuid() != 0 || setuid(1) == 0);
    in_user(BURST_MS);
    NO_TAIL_CALL;
}

/* Strict mode kills for any system call but read, write and exit, and forbids reading the clock. */
KEPT void sandboxed(void)
{
    enum { STRICT = 1 };
    if (prctl(PR_SET_SECCOMP, STRICT) != 0)
        check(errno == EINVAL); /* a container's filter is in force already */
    for (int i = 0; i < 300000000; i++)
        NO_TAIL_CALL;
    syscall(SYS_exit, 0);
}

/* Counts its argument down to zero, in a frame of its own. */
KEPT void generated(int writes_map)
{
#ifdef __x86_64__
    static const uint8_t loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                   0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
    static const uint32_t loop[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                    0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif
    char path[64];
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(code != MAP_FAILED);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);
    check(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    check(snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid()) > 0);
    FILE *map = writes_map ? fopen(path, "w") : NULL;
    if (map)
        check(fprintf(map, "%lx 100 replaced\nnonsense\n%lx 100 JS:*count down.js:1:2\n",
                      (unsigned long)code, (unsigned long)code) > 0 &&
              fclose(map) == 0);
    printf("pid %d\n", getpid());
    void (*count_down)(long);
    memcpy(&count_down, &code, sizeof code);
    for (double end = ms_of(CLOCK_THREAD_CPUTIME_ID) + 2 * BURST_MS;
         ms_of(CLOCK_THREAD_CPUTIME_ID) < end;)
        count_down(1000000);
}

/* Whether this user may open a perf event, found out without tally. */
static int lacks_perf_events(void)
{
    enum { SOFTWARE = 1, SIZE = 64, WITHOUT_KERNEL = 3 << 5 };
    uint64_t attr[SIZE / 8] = {SOFTWARE | (uint64_t)SIZE << 32, [5] = WITHOUT_KERNEL};
    return syscall(SYS_perf_event_open, attr, 0, -1, -1, 0) < 0;
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    if (!strcmp(scene, "both_sides"))
        both_sides();
    else if (!strcmp(scene, "in_user"))
        in_user(BURST_MS);
    else if (!strcmp(scene, "deep"))
        descend(argc + 4);
    else if (!strcmp(scene, "signalled"))
        signalled();
    else if (!strcmp(scene, "waits"))
        waits();
    else if (!strcmp(scene, "serve"))
        serve();
    else if (!strcmp(scene, "daemon"))
        as_daemon();
    else if (!strcmp(scene, "sandboxed"))
        sandboxed();
    else if (!strcmp(scene, "generated"))
        generated(argc > 2);
    else
        return lacks_perf_events();
    NO_TAIL_CALL;
    return 0;
}
