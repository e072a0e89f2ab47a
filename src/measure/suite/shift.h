/* One worker's part in one pass over one benchmark. */
#ifndef TL_MEASURE_SUITE_SHIFT_H
#define TL_MEASURE_SUITE_SHIFT_H

#include "measure/suite/suite.h"

typedef struct tl_shift {
    tl_trial *trial;
    const char *pass;
    tl_process process;
    tl_arena arena;     /* holds the requests and replies, until the shift ends */
    bool keeps_replies; /* they go in the run's arena instead */
    tl_request request;
    tl_reply reply; /* the latest */
    uint64_t turns;
    uint64_t started_ns;
    /* Once a step fails, the later ones do nothing. `failure` is the worker's, not the user's. */
    bool over;
    tally_error failure;
} tl_shift;

/* Starts a worker and opens its meter. Each function returns whether the shift can go on. */
bool tl_shift_start(tl_shift *shift, tl_trial *trial, const char *pass,
                    const tl_exact_launch *translated);

/* Queues a batch for the next tl_shift_run. */
void tl_shift_order(tl_shift *shift, tl_batch_order order);

/* Runs the queued batches; `reply.batches` then has one for each. With `keep`, a loop stays set
 * up, and a run without `keep` must follow. A benchmark's own failure or skip goes to its result.
 */
bool tl_shift_run(tl_shift *shift, bool keep);

/* Ends the worker, and charges the time to the trial. */
void tl_shift_stop(tl_shift *shift);

/* The same, where a worker's failure is the benchmark's. Returns whether all went well. */
bool tl_shift_end(tl_shift *shift);

/* A slot's cost per step: of one batch, or of what a long run adds to a short one. */
double tl_cost_per_step(const tl_slot *slot, size_t index, const tl_batch *batch,
                        const tl_batch *shorter);

#endif
