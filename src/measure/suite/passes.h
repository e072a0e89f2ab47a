/* The passes over a benchmark. Each does nothing to one that has failed or been skipped. */
#ifndef TL_MEASURE_SUITE_PASSES_H
#define TL_MEASURE_SUITE_PASSES_H

#include "measure/suite/suite.h"

/* Where a body that costs nothing stops being given more steps, as in Google Benchmark. */
#define TL_MOST_STEPS 1e9

/* Finds the benchmark's form and speed, and sets its pace for batches of about `batch_ns`. */
void tl_pass_pilot(tl_trial *trial, double batch_ns);

/* Looks for a cost that few steps pay, and if there is one, sets `pace.mean_steps` and may raise
 * `pace.counted_steps`. `usual_budget` is the seconds that --time stands for when it is not given.
 */
void tl_pass_long(tl_trial *trial, double usual_budget);

/* Then fits the timed batches to `mean_steps`. */
void tl_pace_take_means(tl_pace *pace);

/* Rounds up a worker's number of timed batches, so that they give a fair mean. */
uint64_t tl_pace_whole_means(const tl_pace *pace, uint64_t batches);

/* The repeatable figures, at `pace.counted_steps`: allocations, then the translator's counts. */
void tl_pass_heap(tl_trial *trial);
void tl_pass_exact(tl_trial *trial, bool by_function);

/* The simulated figures. It follows the exact pass, whose counts decide how many steps it takes.
 * `other_side` is NULL, or a benchmark that this one is to be compared with. */
void tl_pass_simulation(tl_trial *trial, const tl_trial *other_side);

void tl_pass_latency(tl_trial *trial, double budget_ns);

/* One worker of that pass. It adds its steps to the benchmark's, and returns their own percentiles,
 * which are NaN if it failed. */
tl_latency tl_latency_worker(tl_trial *trial, double budget_ns);

/* Does nothing unless the pilot saw a span. */
void tl_pass_spans(tl_trial *trial);
void tl_pass_sites(tl_trial *trial);

/* Exact and simulated costs by function and line, for a suite that was counted without them. */
void tl_pass_code(tl_trial *trial);

/* Runs every pass over every benchmark, and finishes the suite. */
void tl_suite_measure(tl_suite *suite);

/* In place of that, times one cold step of each benchmark, to see that it runs. */
void tl_suite_try_once(tl_suite *suite);

#endif
