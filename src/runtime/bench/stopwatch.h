/* A stopwatch for all of a worker's metrics. It runs while the benchmark's steps do, and is stopped
 * for a pause and for our own work. It adds up those intervals over a batch, and takes out what
 * starting and stopping it cost. */
#ifndef TL_RUNTIME_BENCH_STOPWATCH_H
#define TL_RUNTIME_BENCH_STOPWATCH_H

#include "runtime/bench/protocol.h"
#include "runtime/meter/meter.h"

typedef enum tl_pass {
    TL_FOR_NOTHING,
    TL_FOR_TIMING,
    TL_FOR_HEAP,
    TL_FOR_LATENCY,
    /* These have a profiler. */
    TL_FOR_EXACT,
    TL_FOR_SPANS,
    TL_FOR_SITES,
} tl_pass;

typedef struct tl_stopwatch {
    tally_meter *meter;
    unsigned count;
    tl_pass pass;
    int weight;                              /* of the present batch, in a profile */
    uint64_t loops;                          /* in `sum`: intervals that TALLY_LOOP began */
    uint64_t intervals;                      /* in `sum` */
    double overhead[TALLY_MAX_METRICS];      /* of one interval */
    double loop_overhead[TALLY_MAX_METRICS]; /* what one of those has more; for exact counts */
    tl_raw begin[TALLY_MAX_METRICS], end[TALLY_MAX_METRICS], sum[TALLY_MAX_METRICS];
} tl_stopwatch;

/* Opens the metrics of the request's pass, and describes them all in the reply. */
int tl_stopwatch_open(tl_stopwatch *stopwatch, const tl_worker_request *request,
                      tl_worker_reply *reply, tl_arena *arena, tally_error *err);
void tl_stopwatch_close(tl_stopwatch *stopwatch);

/* An interval lies between these. */
void tl_stopwatch_start(tl_stopwatch *stopwatch);
void tl_stopwatch_stop(tl_stopwatch *stopwatch);

void tl_stopwatch_clear(tl_stopwatch *stopwatch);

/* Stores the sum of the intervals, less their overhead, with NaN for what is missing; then clears.
 * `coverage` may be NULL. */
void tl_stopwatch_take(tl_stopwatch *stopwatch, double *totals, double *coverage);

/* Finds the overhead. `empty_interval` must make one by the way that real ones are made. */
void tl_stopwatch_calibrate(tl_stopwatch *stopwatch, void (*empty_interval)(void *ctx), void *ctx);

#endif
