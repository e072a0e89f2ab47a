/* A worker process, from the controller's side. */
#ifndef TL_MEASURE_SUITE_PROCESS_H
#define TL_MEASURE_SUITE_PROCESS_H

#include "measure/child/child.h"
#include "runtime/bench/channel.h"
#include "runtime/bench/protocol.h"

/* A benchmark program. */
typedef struct tl_target {
    const char *path; /* NULL for this program */
    char *const *argv;
    const char *directory; /* where workers start; NULL for here */
    const tl_cpus *cpus;   /* what they may run on; NULL for any */
    double timeout;        /* seconds to wait for an answer, beyond the time that it should take */
    /* Answers a request within this process, or is NULL. */
    void (*serve)(const tl_request *request, tl_reply *reply, tl_arena *arena);
} tl_target;

typedef struct tl_start {
    bool in_process;
    const char *preload;
    const tl_exact_launch *translated; /* NULL to run natively */
} tl_start;

typedef struct tl_process {
    const tl_target *target;
    bool in_process;
    tl_child child;
    tl_channel channel;
    /* We hold the worker's end too, so that the pipe outlasts a benchmark that closes it. */
    int reply_writer;
} tl_process;

/* The file to execute now. */
const char *tl_target_path(const tl_target *target, tl_arena *arena);

/* Starts a worker, and waits for its greeting. Stop it afterwards, even if this fails. */
int tl_process_start(tl_process *process, const tl_target *target, const tl_start *how,
                     tally_error *err);

/* The reply is in `arena`. If the worker crashes or hangs, it is ended and `err` says so. */
int tl_process_ask(tl_process *process, const tl_request *request, double expected_ns,
                   tl_reply *reply, tl_arena *arena, tally_error *err);

void tl_process_stop(tl_process *process);

#endif
