/* Allocates in known ways. */
#include "scene.h"
#include <alloca.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signal-handler): the signal is raised, not sent
 */
#define MAKER(name)                \
    APART void *name(size_t size)  \
    {                              \
        return keep(malloc(size)); \
    }
MAKER(site_a)
MAKER(site_b)
MAKER(site_c)
MAKER(site_d)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-signal-handler) */

static char **words;

static inline __attribute__((always_inline)) void *inner(void)
{
    void *block = calloc(3, 11); /* inner call */
    return keep(block);
}

APART void outer(void)
{
    void *block = inner(); /* outer call */
    free(block);
}

APART void known(void)
{
    for (int i = 0; i < 7; i++)
        outer();
    void *held[100];
    for (int i = 0; i < 100; i++)
        held[i] = site_a(1000);
    keep(site_b(500)); /* never freed, and there at the peak */
    for (int i = 0; i < 100; i++)
        free(held[i]);
    keep(site_c(300)); /* never freed, but after the peak */
    for (size_t size = 1; size <= 40; size++)
        free(site_d(size));
}

APART void family(void)
{
    void *block = NULL;
    volatile size_t huge = SIZE_MAX / 2;
    CHECK(posix_memalign(&block, 64, 10) == 0);
    free(keep(block));
    free(keep(aligned_alloc(64, 64)));
    free(keep(memalign(64, 30)));
    free(keep(valloc(40)));
    free(keep(pvalloc(50)));
    block = keep(realloc(site_a(60), 200000));
    CHECK(!keep(realloc(block, huge))); /* NOLINT(clang-analyzer-unix.Malloc): it fails */
    CHECK(!site_b(huge));
}

APART void equal_bytes(void)
{
    for (int round = 0; round < 2000; round++) {
        for (int i = 0; i < 256; i++)
            free(site_a(1024));
        free(site_b((size_t)256 * 1024));
    }
}

APART void in_step(void)
{
    for (int round = 0; round < 50000; round++) {
        for (int i = 0; i < 210; i++)
            free(site_a(1));
        free(site_b(1));
    }
    free(site_c(1 << 20));
}

APART void every_size(void)
{
    for (int i = 0; i < 2000000; i++)
        free(site_a(16));
    for (int i = 0; i < 200000; i++)
        free(site_b(5000));
    for (int i = 0; i < 20000; i++)
        free(site_c(100000));
}

APART void right(int depth);
APART void left(int depth)
{
    free(keep(malloc(8)));
    for (int i = 0; depth && i < (depth < 8 ? 2 : 1); i++)
        right(depth - 1);
    keep(NULL);
}

APART void right(int depth)
{
    left(depth);
    keep(NULL);
}

APART void recursion(void)
{
    left(words[2] ? (int)strtol(words[2], NULL, 10) : 1000);
    keep(NULL);
}

APART void dispatch(void (*command)(void))
{
    command();
    keep(NULL);
}

APART void work(void)
{
    free(site_a(1));
    keep(NULL);
}

APART void once(void)
{
    dispatch(work);
    keep(NULL);
}

APART void thrice(void)
{
    for (volatile int i = 0; i < 3; i++)
        dispatch(work);
}

APART void batch(void)
{
    dispatch(once);
    dispatch(thrice);
    keep(NULL);
}

APART void reentered(void)
{
    dispatch(batch);
    keep(NULL);
}

static int compare(const void *a, const void *b)
{
    free(site_a(1));
    return *(const int *)a - *(const int *)b;
}

static void on_signal(int number)
{
    free(site_b((size_t)number)); /* NOLINT(bugprone-signal-handler): it is raised, not sent */
}

APART void realigned(size_t size)
{
    _Alignas(128) char aligned[128];
    char large[300000];
    keep(aligned);
    keep(large);
    keep(alloca(size));
    free(site_c(1));
    keep(NULL);
}

APART void awkward_frames(void)
{
    int values[] = {2, 1};
    qsort(values, 2, sizeof *values, compare);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    realigned(100);
    keep(NULL);
}

/* Its table puts the return address far outside the stack. */
APART void lying_table(void)
{
#ifdef __x86_64__
    __asm__ volatile(".cfi_remember_state; .cfi_def_cfa %%rsp, 0x1f00000" ::: "memory");
    free(site_a(1));
    __asm__ volatile(".cfi_restore_state" ::: "memory");
#endif
}

static void *worker(void *block)
{
    free(block);
    for (int i = 0; i < 100; i++)
        free(site_a(10));
    return NULL;
}

APART void threads(void)
{
    for (int round = 0; round < 100; round++) {
        pthread_t all[4];
        for (int i = 0; i < 4; i++)
            CHECK(pthread_create(&all[i], NULL, worker, site_b(20)) == 0);
        for (int i = 0; i < 4; i++)
            pthread_join(all[i], NULL);
    }
}

APART void children(void)
{
    void *inherited = site_a(100);
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            free(inherited);
            keep(site_b(1000 + (size_t)i));
            if (i == 0)
                execl(words[0], words[0], "ends", "exit", (char *)NULL);
            _exit(0);
        }
        wait(NULL);
    }
}

APART void ends(void)
{
    for (int i = 0; i < 5; i++)
        keep(site_c(10));
    if (strcmp(words[2], "_exit") == 0)
        _exit(7);
    if (strcmp(words[2], "wait") == 0 && write(STDOUT_FILENO, "\n", 1) == 1)
        pause();
    if (strcmp(words[2], "exit") != 0)
        raise((int)strtol(words[2], NULL, 10));
}

APART void plugins(void)
{
    for (int i = 2; words[i]; i++) {
        void *plugin = dlopen(words[i], RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "enter"))();
        dlclose(plugin);
    }
}

APART void rise_and_fall(void)
{
    usleep(50000);
    void *block = site_a(8 << 20);
    usleep(50000);
    free(block);
    usleep(50000);
}

APART void churn(void)
{
    for (long i = strtol(words[2], NULL, 10); i > 0; i--)
        free(site_a((size_t)i % 500));
}

int main(int argc, char **argv)
{
    words = argv;
    SCENE(known)
    SCENE(family)
    SCENE(equal_bytes)
    SCENE(in_step)
    SCENE(every_size)
    SCENE(recursion)
    SCENE(reentered)
    SCENE(awkward_frames)
    SCENE(lying_table)
    SCENE(threads)
    SCENE(children)
    SCENE(ends)
    SCENE(plugins)
    SCENE(rise_and_fall)
    SCENE(churn)
    return 2;
}
