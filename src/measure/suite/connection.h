/* The controller's connection to one worker: it starts the process, sends it requests, and finds
 * out why when no answer comes. */
#ifndef TL_MEASURE_SUITE_CONNECTION_H
#define TL_MEASURE_SUITE_CONNECTION_H

#include "measure/child/child.h"
#include "runtime/bench/channel.h"
#include "runtime/bench/protocol.h"

/* A benchmark program. */
typedef struct tl_bench_target {
    const char *path; /* NULL for this program */
    char *const *argv;
    char *const *environment; /* what workers start from; NULL for ours */
    const char *directory;    /* where workers start; NULL for here */
    const tl_cpus *cpus;      /* what they may run on; NULL for any */
    int errors;               /* a descriptor for their stderr, or 0 for ours */
    double timeout; /* seconds to wait for an answer, beyond the time that it should take */
    unsigned earlier_suites; /* that the program's main measures before this one */
    /* Answers a request within this process, or is NULL. */
    void (*serve)(const tl_worker_request *request, tl_worker_reply *reply, tl_arena *arena);
} tl_bench_target;

/* How one worker is to be started. */
typedef struct tl_worker_options {
    bool in_process;                   /* no process is started, and `serve` answers */
    const char *preload;               /* a library to put first in LD_PRELOAD, or NULL */
    const tl_exact_launch *translated; /* NULL to run natively */
} tl_worker_options;

typedef struct tl_connection {
    const tl_bench_target *target;
    bool in_process;
    tl_child child;
    tl_channel channel;
    /* We hold the worker's end too, so that the pipe outlasts a benchmark that closes it. */
    int reply_writer;
} tl_connection;

/* The file to execute now. */
const char *tl_bench_target_path(const tl_bench_target *target, tl_arena *arena);

/* Starts a worker, and waits for its greeting. Close the connection afterwards, even if this fails.
 */
int tl_connection_open(tl_connection *connection, const tl_bench_target *target,
                       const tl_worker_options *how, tally_error *err);

/* The reply is in `arena`. If the worker crashes or hangs, it is ended and `err` says so. */
int tl_connection_ask(tl_connection *connection, const tl_worker_request *request,
                      double expected_ns, tl_worker_reply *reply, tl_arena *arena,
                      tally_error *err);

void tl_connection_close(tl_connection *connection);

#endif
