/* A worker's meter: it adds up the stretches of a batch, and takes our own cost out of them. */
#ifndef TL_RUNTIME_BENCH_GAUGE_H
#define TL_RUNTIME_BENCH_GAUGE_H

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

typedef struct tl_gauge {
    tally_meter *meter;
    unsigned count;
    tl_pass pass;
    int weight;                              /* of the present batch, in a profile */
    uint64_t loops;                          /* in `sum`: stretches that TALLY_LOOP began */
    uint64_t stretches;                      /* in `sum` */
    double overhead[TALLY_MAX_METRICS];      /* of one stretch */
    double loop_overhead[TALLY_MAX_METRICS]; /* what one of those has more; for exact counts */
    tl_raw begin[TALLY_MAX_METRICS], end[TALLY_MAX_METRICS], sum[TALLY_MAX_METRICS];
} tl_gauge;

/* Opens the metrics of the request's pass, and describes them all in the reply. */
int tl_gauge_open(tl_gauge *gauge, const tl_request *request, tl_reply *reply, tl_arena *arena,
                  tally_error *err);
void tl_gauge_close(tl_gauge *gauge);

/* A stretch lies between these. */
void tl_gauge_start(tl_gauge *gauge);
void tl_gauge_stop(tl_gauge *gauge);

void tl_gauge_clear(tl_gauge *gauge);

/* Stores the sum of the stretches, less their overhead, with NaN for what is missing; then clears.
 * `coverage` may be NULL. */
void tl_gauge_take(tl_gauge *gauge, double *totals, double *coverage);

/* Finds the overhead. `empty_stretch` must make one by the way that real ones are made. */
void tl_gauge_calibrate(tl_gauge *gauge, void (*empty_stretch)(void *ctx), void *ctx);

#endif
