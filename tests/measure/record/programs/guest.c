/* Programs that notice what a tracer or a sampler does to them. */
#include "scene.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STACK_SIZE = 1 << 17, PAINT = 0xa5 };

static _Alignas(4096) unsigned char stack[STACK_SIZE];

/* NOLINTBEGIN(bugprone-reserved-identifier): hooked as an allocator's own functions are */
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Enough blocks to make the tracer's tables and its journal grow. */
static void *allocate(void *unused)
{
    static void *held[20000];
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        held[i] = realloc(keep(i % 2 ? malloc(8) : calloc(1, 8)), 40);
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        free(held[i]);
    __libc_free(__libc_realloc(NULL, 8));
    munmap(mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    return unused;
}

static void ignore(int number)
{
    (void)number;
}

static void *compute(void *unused)
{
    raise(SIGUSR1); /* so that the kernel's frame for a signal is there in either case */
    for (long i = 0; i < 100000000; i++)
        keep(NULL);
    return unused;
}

/* Prints how much of a new thread's stack was written to. */
static void print_depth(void *(*body)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    memset(stack, PAINT, sizeof stack);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    CHECK(pthread_create(&thread, &attributes, body, NULL) == 0 && !pthread_join(thread, NULL));
    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    printf("%zu\n", sizeof stack - untouched);
}

APART void allocating_depth(void)
{
    print_depth(allocate);
}

APART void computing_depth(void)
{
    signal(SIGUSR1, ignore);
    print_depth(compute);
}

static void *churn(void *unused)
{
    for (size_t i = 0; i < 2000; i++)
        free(keep(malloc(1 + i)));
    for (long i = 0; i < 30000000; i++)
        keep(NULL);
    return unused;
}

APART void threads(void)
{
    pthread_t all[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&all[i], NULL, churn, NULL) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(all[i], NULL);
}

/* The limit is the usual one, and root gives up its exemption. */
APART void locks_memory(void)
{
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) == 0);
    CHECK(geteuid() || seteuid(65534) == 0);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    CHECK(keep(malloc(100)));
}

APART void limits_itself(void)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){32 << 20, 32 << 20}) == 0);
    CHECK(keep(malloc(20 << 20)));
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
sighandler_t bsd_signal(int number, sighandler_t handler);

static volatile sig_atomic_t caught;

static void count(int number)
{
    caught += number == SIGURG;
}

APART void old_handlers(void)
{
    sighandler_t (*const setters[])(int, sighandler_t) = {signal, bsd_signal, ssignal, sysv_signal,
                                                          sigset};
    for (size_t i = 0; i < sizeof setters / sizeof *setters; i++) {
        CHECK(setters[i](SIGURG, count) == SIG_DFL);
        CHECK(setters[i](SIGURG, SIG_DFL) == count);
    }
    struct sigaction now;
    CHECK(sigignore(SIGURG) == 0 && sigset(SIGURG, SIG_HOLD) == SIG_IGN);
    CHECK(sigset(SIGURG, count) == SIG_HOLD && siginterrupt(SIGURG, 0) == 0);
    CHECK(sigaction(SIGURG, NULL, &now) == 0 && now.sa_handler == count);
    CHECK(now.sa_flags & SA_RESTART);
    for (long i = 0; i < 100000000; i++)
        keep(NULL);
    CHECK(raise(SIGURG) == 0 && caught == 1);
}

APART void first_descriptor(void)
{
    churn(NULL);
    printf("%d\n", dup(0));
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d\n", fd);
}

int main(int argc, char **argv)
{
    SCENE(allocating_depth)
    SCENE(computing_depth)
    SCENE(threads)
    SCENE(locks_memory)
    SCENE(limits_itself)
    SCENE(old_handlers)
    SCENE(first_descriptor)
    return 2;
}
