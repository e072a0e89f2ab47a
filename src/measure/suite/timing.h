/* One timed worker. Each process has a bias of its own, so it gives one sample of each metric. */
#ifndef TL_MEASURE_SUITE_TIMING_H
#define TL_MEASURE_SUITE_TIMING_H

#include "measure/suite/runner.h"

typedef struct tl_timing {
    tl_runner runner;
    tl_reals *costs; /* for each slot, a cost per step from each batch */
    uint64_t batches;
} tl_timing;

/* The share of a batch's wall time for which no other program had its processor. It is 1 where
 * that cannot be told, as when the batch blocked or had threads. */
double tl_undisturbed_share(const tl_trial *trial, const tl_batch *batch);

/* Starts the worker, natively if `translated` is NULL, and queues its warm-up. Each returns whether
 * the worker can go on. */
bool tl_timing_start(tl_timing *timing, tl_trial *trial, const tl_exact_launch *translated);

/* Says how many batches will follow the warm-up, where they are to be run with `keep`. A loop whose
 * length is fixed in advance can then serve them all from one set-up. */
void tl_timing_expect(tl_timing *timing, uint64_t batches);

/* Runs batches, each with the next group of counters. `keep` is as for tl_runner_run. */
bool tl_timing_run(tl_timing *timing, uint64_t batches, bool keep);

/* One of the `count` batches that it has just run; with tally_steps, that batch's long run. */
const tl_batch *tl_timed_batch(const tl_runner *runner, uint64_t index, uint64_t count);

/* Ends the worker, and adds its samples to the trial. */
bool tl_timing_end(tl_timing *timing);

#endif
