#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void plain(void)
{
    spin(turns);
}

static void *spin_thread(void *result)
{
    spin(turns);
    return result;
}

static void threads(void)
{
    pthread_t ids[4];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++)
            REQUIRE(pthread_create(&ids[i], NULL, spin_thread, NULL) == 0);
        for (int i = 0; i < 4; i++)
            pthread_join(ids[i], NULL);
    }
}

static void main_thread_ends_first(void)
{
    pthread_t id;
    REQUIRE(pthread_create(&id, NULL, spin_thread, NULL) == 0);
    pthread_exit(NULL);
}

static void *wait_forever(void *nothing)
{
    spin(turns);
    for (;;)
        pause();
    return nothing;
}

static void cancelling(void)
{
    pthread_t id;
    void *result;
    REQUIRE(pthread_create(&id, NULL, wait_forever, NULL) == 0);
    pthread_cancel(id);
    REQUIRE(pthread_join(id, &result) == 0 && result == PTHREAD_CANCELED);
}

static void await(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    printf("child: %#x\n", (unsigned)status);
}

static void forking(void)
{
    spin(turns); /* which the child must not count again */
    pid_t child = fork();
    spin(turns);
    if (child == 0)
        _exit(3);
    await(child);
}

static char **plain_arguments(void)
{
    static char name[] = "plain";
    arguments[1] = name;
    return arguments;
}

static void spawning(void)
{
    pid_t child;
    signal(SIGUSR1, _exit);
    REQUIRE(posix_spawn(&child, "/no/such/file", NULL, NULL, arguments, environ) == ENOENT);
    REQUIRE(posix_spawn(&child, arguments[0], NULL, NULL, plain_arguments(), environ) == 0);
    await(child);
    REQUIRE(signal(SIGUSR1, SIG_DFL) == _exit); /* the child reset only its own handlers */
}

static void *spawn_forever(void *nothing)
{
    for (pid_t child; posix_spawn(&child, "/no/such/file", NULL, NULL, arguments, environ);)
        continue;
    return nothing;
}

static void exiting_while_spawning(void)
{
    pthread_t id;
    REQUIRE(pthread_create(&id, NULL, spawn_forever, NULL) == 0);
    usleep(5000);
}

static void vforking(void)
{
    pid_t child = vfork(); /* NOLINT: vfork is the subject */
    if (child == 0) {
        spin(turns); /* NOLINT(clang-analyzer-unix.Vfork): it changes no memory */
        _exit(4);
    }
    await(child);
}

static void execing(void)
{
    spin(turns);
    REQUIRE(execv("/etc/passwd", arguments) < 0 && errno == EACCES);
    for (int fd = 3; fd < 256; fd++)
        close(fd);
    execve("/proc/self/exe", plain_arguments(), (char *[]){NULL});
    exit(1);
}

static void execing_by_descriptor(void)
{
    fexecve(open(arguments[0], O_RDONLY | O_CLOEXEC), plain_arguments(), environ);
    exit(1);
}

static void execing_another(void)
{
    execv(arguments[3], arguments + 3);
    exit(1);
}

static void print_file(const char *path)
{
    char text[4096];
    int fd = open(path, O_RDONLY);
    ssize_t length = read(fd, text, sizeof text);
    for (ssize_t i = 0; i < length; i++)
        putchar(text[i] ? text[i] : '|');
    close(fd);
}

static void looking_at_itself(void)
{
    char path[4096] = "";
    sigset_t mask;
    REQUIRE(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    puts(path);
    print_file("/proc/self/comm");
    print_file("/proc/self/cmdline");
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    for (int fd = 0; fd < 64; fd++)
        putchar(fcntl(fd, F_GETFD) < 0 ? '-' : 'o');
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf(" %d%d", sigismember(&mask, number), action.sa_handler == SIG_DFL);
    }
}

static void printing_addresses(void)
{
    int local;
    void *small = malloc(16), *large = malloc(1 << 22);
    printf("%p %p %p %p %p\n", (void *)&local, small, large, (void *)&turns, (void *)stdout);
    int fd = open(arguments[0], O_RDONLY); /* large enough for the kernel to want huge pages */
    void *grown = mremap(mmap(NULL, 1 << 23, PROT_READ, MAP_PRIVATE, fd, 0), 1 << 23, 1 << 24,
                         MREMAP_MAYMOVE);
    printf("%p %p\n", mmap(NULL, 1 << 23, PROT_READ, MAP_PRIVATE, fd, 0), grown);
    free(small);
    free(large);
}

static void say_signal(int number)
{
    (void)number;
    if (write(STDOUT_FILENO, "handled\n", 8) != 8)
        _exit(1);
}

static void *answer_later(void *ends)
{
    char byte;
    REQUIRE(read(*(int *)ends, &byte, 1) == 1);
    raise(SIGUSR1);
    return NULL;
}

/* Counting is refused midway, with a thread waiting and a handler set. */
static void sandboxing(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    pthread_t id;
    int ends[2];
    signal(SIGUSR1, say_signal);
    REQUIRE(pipe(ends) == 0 && pthread_create(&id, NULL, answer_later, ends) == 0);
    usleep(10000);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    printf("%d\n", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}));
    REQUIRE(write(ends[1], "x", 1) == 1 && pthread_join(id, NULL) == 0);
    raise(SIGUSR1);
    exit(7);
}

const scenario process_scenarios[] = {{"plain", plain},
                                      {"threads", threads},
                                      {"orphan", main_thread_ends_first},
                                      {"cancel", cancelling},
                                      {"fork", forking},
                                      {"spawn", spawning},
                                      {"vfork", vforking},
                                      {"hurry", exiting_while_spawning},
                                      {"exec", execing},
                                      {"fexecve", execing_by_descriptor},
                                      {"become", execing_another},
                                      {"self", looking_at_itself},
                                      {"addresses", printing_addresses},
                                      {"sandbox", sandboxing},
                                      {0}};
