/* Carries out a "run" request: its batches, over as many calls of the benchmark as they take. */
#ifndef TL_RUNTIME_BENCH_JOB_H
#define TL_RUNTIME_BENCH_JOB_H

#include "runtime/bench/stopwatch.h"

/* A request, and the reply being built for it. */
typedef struct tl_exchange {
    const tl_worker_request *request;
    tl_worker_reply *reply;
    tl_arena *arena;
    /* Sends the reply and waits for a new request, or returns false. NULL where there is no
     * controller to wait for. */
    bool (*next)(struct tl_exchange *exchange);
} tl_exchange;

void tl_job_run(tl_stopwatch *stopwatch, tl_exchange *exchange);

#endif
