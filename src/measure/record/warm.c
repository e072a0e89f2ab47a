#include "measure/record/warm.h"

#include "core/base/monotonic.h"
#include "core/base/thread.h"
#include "core/symbols/copies.h"
#include "runtime/stacks/object.h"
#include <sched.h>
#include <stdlib.h>

/* A command that is over sooner than this is left in peace. */
enum { DELAY_NS = 30000000 };

static void *warm(void *ctx)
{
    tl_warming *warming = ctx;
    struct timespec until = tl_timespec_of(tl_clock_ns(CLOCK_REALTIME) + DELAY_NS);
    tl_object libc;
    if (sem_timedwait(&warming->ended, &until) != 0 && tl_object_find((uintptr_t)qsort, &libc))
        tl_namer_frames(warming->namer,
                        tl_namer_module(warming->namer, libc.name, tl_file_stamp(libc.name)),
                        (uintptr_t)qsort - libc.bias);
    return NULL;
}

void tl_warming_start(tl_warming *warming, tl_namer *namer)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) < 2 ||
        sem_init(&warming->ended, 0, 0) != 0)
        return;
    warming->namer = namer;
    if (tl_thread_start(&warming->thread, warm, warming) != 0)
        warming->namer = NULL;
}

void tl_warming_finish(tl_warming *warming)
{
    if (!warming->namer)
        return;
    sem_post(&warming->ended);
    pthread_join(warming->thread, NULL);
    warming->namer = NULL;
}
