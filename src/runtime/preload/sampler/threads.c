/* Starts each new thread's clock before its own code. */
#include "core/base/memory.h"
#include "core/base/next.h"
#include "runtime/preload/sampler/sampler.h"
#include "runtime/preload/sampler/signals.h"
#include <pthread.h>
#include <threads.h>

typedef struct start {
    void *(*posix)(void *);
    thrd_start_t iso;
    void *argument;
} start;

/* NULL if the thread has to go unsampled. */
static start *before_creating(start wanted)
{
    start *kept = tl_sampler_boot() ? tl_map(sizeof *kept) : NULL;
    if (kept) {
        *kept = wanted;
        tl_signals_leave();
    }
    return kept;
}

static int after_creating(start *kept, int failure)
{
    tl_signals_join();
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

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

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
