/* What the passes for repeatable figures share. */
#ifndef TL_MEASURE_SUITE_COUNTING_H
#define TL_MEASURE_SUITE_COUNTING_H

#include "measure/suite/passes.h"
#include "measure/suite/runner.h"

/* Whether the workers of a pass have disagreed, and whether another is due after `done` of them. */
bool tl_pass_varied(const tl_trial *trial, const char *pass);
bool tl_pass_needs_repeat(const tl_trial *trial, const char *pass, int done);

/* Makes the metrics of a pass missing, for this benchmark or `everywhere`. */
void tl_pass_lose(tl_trial *trial, const char *pass, const char *why, bool everywhere);

/* A worker under the translator. What goes wrong with it leaves the metrics of its pass missing,
 * and costs the benchmark nothing else. */
typedef struct tl_translated_worker {
    tl_runner runner;
    tl_exact_launch launch;
    tl_exact_counts totals; /* of its whole life, once it has ended */
    bool with_profile;
} tl_translated_worker;

/* If this returns true, give the runner its orders, run them, and end the worker. */
bool tl_translated_worker_start(tl_translated_worker *worker, tl_trial *trial, const char *pass,
                                bool with_profile);

/* Returns whether all went well. If so, and `code` is not NULL, it records there what the
 * translator saw, with any profile divided by `steps`. */
bool tl_translated_worker_end(tl_translated_worker *worker, uint64_t steps, tl_run_code **code);

/* Adds the simulated costs to a benchmark's functions and lines, by a worker of its own. */
void tl_pass_simulated_code(tl_trial *trial, uint64_t warm_up, uint64_t measured);

#endif
