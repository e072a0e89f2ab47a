/* Starts the clock of each new thread, and of each child that runs no fork handlers, before its own
 * code. */
#include "core/base/memory.h"
#include "core/base/next.h"
#include "runtime/preload/sampler/sampler.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <threads.h>
#include <unistd.h>

typedef struct start {
    void *(*posix)(void *);
    thrd_start_t iso;
    void *argument;
} start;

/* NULL if the thread has to go unsampled. */
static start *before_creating(start wanted)
{
    start *kept = tl_sampler_boot() ? tl_map(sizeof *kept) : NULL;
    if (kept)
        *kept = wanted;
    return kept;
}

static int after_creating(start *kept, int failure)
{
    if (failure)
        tl_unmap(kept, sizeof *kept);
    return failure;
}

static start arrive(void *kept)
{
    start wanted = *(start *)kept;
    tl_unmap(kept, sizeof wanted);
    tl_sampler_join();
    return wanted;
}

static void *run_posix(void *kept)
{
    start wanted = arrive(kept);
    return wanted.posix(wanted.argument);
}

static int run_iso(void *kept)
{
    start wanted = arrive(kept);
    return wanted.iso(wanted.argument);
}

/* A child that signals nobody as it ends is a probe, such as LeakSanitizer's or our own. */
bool tl_clone_is_fork(unsigned long flags)
{
    return !(flags & (CLONE_VM | CLONE_SETTLS)) && (flags & CSIGNAL) == SIGCHLD;
}

/* The child has a copy of its parent's stack, where `kept` is. */
static int run_clone(void *kept)
{
    const start *wanted = kept;
    tl_sampler_follow_fork();
    return wanted->iso(wanted->argument);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

TL_SHARED pid_t _Fork(void); /* NOLINT: only glibc 2.34 and later declare it */

static __typeof__(_Fork) *next_fork(void)
{
    return TL_NEXT(_Fork);
}

/* dlsym is not safe in a signal handler, which is what _Fork is for. */
__attribute__((constructor)) static void find_fork(void)
{
    TL_KEEP_ERRNO;
    if (!next_fork())
        (void)dlerror();
}

pid_t _Fork(void) /* NOLINT(bugprone-reserved-identifier) */
{
    pid_t child = next_fork() ? next_fork()() : fork();
    if (!child && next_fork())
        tl_sampler_follow_fork();
    return child;
}

TL_SHARED int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
    va_list list;
    void *rest[3];
    va_start(list, argument);
    for (size_t i = 0; i < TL_COUNT(rest); i++)
        rest[i] = va_arg(list, void *);
    va_end(list);
    start wanted = {.iso = function, .argument = argument};
    bool follows = function && tl_clone_is_fork((unsigned)flags);
    return TL_NEXT(clone)(follows ? run_clone : function, stack, flags,
                          follows ? &wanted : argument, rest[0], rest[1], rest[2]);
}

TL_SHARED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             void *(*function)(void *), void *argument)
{
    __typeof__(pthread_create) *create = TL_NEXT(pthread_create);
    start *kept = before_creating((start){.posix = function, .argument = argument});
    return kept ? after_creating(kept, create(thread, attributes, run_posix, kept))
                : create(thread, attributes, function, argument);
}

TL_SHARED int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    __typeof__(thrd_create) *create = TL_NEXT(thrd_create);
    start *kept = before_creating((start){.iso = function, .argument = argument});
    return kept ? after_creating(kept, create(thread, run_iso, kept))
                : create(thread, function, argument);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
