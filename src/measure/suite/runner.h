/* Runs batches of one benchmark in one fresh worker, for one pass.
 *
 *     tl_runner_start(&runner, trial, TL_HEAP_PASS, NULL);
 *     tl_runner_order(&runner, (tl_batch_order){.steps = 100});
 *     if (tl_runner_run(&runner, false))
 *         ... runner.reply.batches ...
 *     tl_runner_end(&runner);
 */
#ifndef TL_MEASURE_SUITE_RUNNER_H
#define TL_MEASURE_SUITE_RUNNER_H

#include "measure/suite/suite.h"

typedef struct tl_runner {
    tl_trial *trial;
    const char *pass;
    tl_connection connection;
    tl_arena arena;     /* holds the requests and replies, until the runner ends */
    bool keeps_replies; /* they go in the run's arena instead */
    tl_worker_request request;
    tl_worker_reply reply;      /* the latest */
    const tl_call_report *call; /* the latest that any reply had, or NULL */
    uint64_t turns;
    uint64_t started_ns;
    /* Once a call has failed, later ones do nothing. `failure` says what went wrong with the
     * worker; a benchmark's own tally_fail goes to its result instead. */
    bool over;
    tally_error failure;
} tl_runner;

/* Starts a worker and opens its meter. Each function returns whether the runner can go on. */
bool tl_runner_start(tl_runner *runner, tl_trial *trial, const char *pass,
                     const tl_exact_launch *translated);

/* Queues a batch for the next tl_runner_run. Its steps are rounded up to whole groups. */
void tl_runner_order(tl_runner *runner, tl_batch_order order);

/* Queues what it takes to measure these steps: one batch, or with tally_steps, a run of one step
 * and then a run of that many more. */
void tl_runner_order_steps(tl_runner *runner, tl_batch_order order);

/* Runs the queued batches; `reply.batches` then has one for each. With `keep`, a loop stays set
 * up, and a run without `keep` must follow. A benchmark's own failure or skip goes to its result.
 */
bool tl_runner_run(tl_runner *runner, bool keep);

/* Ends the worker, and charges the time to the trial. */
void tl_runner_stop(tl_runner *runner);

/* The same, where a worker's failure is the benchmark's. Returns whether all went well. */
bool tl_runner_end(tl_runner *runner);

/* The last batch of the latest reply. */
static inline const tl_batch *tl_runner_last(const tl_runner *runner)
{
    return &runner->reply.batches.items[runner->reply.batches.count - 1];
}

/* The short run that was ordered just before `batch`; NULL unless the benchmark uses tally_steps.
 */
static inline const tl_batch *tl_runner_shorter(const tl_runner *runner, const tl_batch *batch)
{
    return runner->trial->pace.differential ? batch - 1 : NULL;
}

/* A slot's cost per step: of one batch, or of what a long run adds to a `shorter` one. */
double tl_runner_cost(const tl_runner *runner, size_t slot, const tl_batch *batch,
                      const tl_batch *shorter);

#endif
