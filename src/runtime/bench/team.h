/* Runs a benchmark on several threads at once.
 *
 * Each thread has a tally_bench and a stopwatch of its own, so it can pause without the others, and
 * its waits for them are not counted. The threads meet before and after each batch. The last to
 * arrive drives the loop of the whole benchmark's tally_bench, which decides their steps. */
#ifndef TL_RUNTIME_BENCH_TEAM_H
#define TL_RUNTIME_BENCH_TEAM_H

#include "runtime/bench/body.h"

static inline bool tl_team_is_needed(const tl_benchmark *benchmark)
{
    return benchmark->about.threads > 1 || benchmark->run_threads;
}

/* Stands in for the benchmark's function. The caller is thread 0. */
void tl_team_run(tally_bench *whole);

#endif
