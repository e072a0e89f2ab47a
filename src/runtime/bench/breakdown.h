/* A benchmark's cost by span or by site, gathered from the batches that have a weight. */
#ifndef TL_RUNTIME_BENCH_BREAKDOWN_H
#define TL_RUNTIME_BENCH_BREAKDOWN_H

#include "runtime/bench/stopwatch.h"

/* Start from {0}. */
typedef struct tl_breakdown {
    tl_run_profile long_run, short_run;
    bool has_short_run;
    int64_t steps; /* weighted */
} tl_breakdown;

/* After each batch. */
void tl_breakdown_add(tl_breakdown *breakdown, const tl_stopwatch *stopwatch, uint64_t steps,
                      tl_arena *arena);

/* Returns why there is none, or NULL. */
const char *tl_breakdown_finish(const tl_breakdown *breakdown, const tl_stopwatch *stopwatch,
                                tl_run_benchmark *found, tl_arena *arena);

#endif
