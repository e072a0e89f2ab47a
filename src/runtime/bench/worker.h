/* This program as a worker: it answers a controller's requests. */
#ifndef TL_RUNTIME_BENCH_WORKER_H
#define TL_RUNTIME_BENCH_WORKER_H

#include "runtime/bench/protocol.h"

/* Whether a controller started this process. */
bool tl_worker_is_wanted(void);

/* Where main measures several suites in turn: how many come before the one that is wanted. */
uint64_t tl_worker_earlier_suites(void);

/* Serves that controller until it hangs up. */
void tl_worker_serve(void);

/* Answers one request from a controller in this same process. */
void tl_worker_answer(const tl_worker_request *request, tl_worker_reply *reply, tl_arena *arena);

/* Closes what tl_worker_answer opened. */
void tl_worker_close(void);

#endif
