/* A stopwatch for all of a worker's metrics. It runs while the benchmark's steps do, and is stopped
 * for a pause and for our own work. It adds up those intervals over a batch, and takes out what
 * starting and stopping it cost. */
#ifndef TL_RUNTIME_BENCH_STOPWATCH_H
#define TL_RUNTIME_BENCH_STOPWATCH_H

#include "core/base/text.h"
#include "runtime/bench/protocol.h"
#include "runtime/meter/meter.h"

typedef enum tl_pass {
    TL_FOR_NOTHING,
    TL_FOR_TIMING,
    TL_FOR_HEAP,
    TL_FOR_LATENCY,
    /* These have a profiler. */
    TL_FOR_EXACT, /* with or without the simulated processor */
    TL_FOR_SPANS,
    TL_FOR_SITES,
} tl_pass;

typedef struct tl_stopwatch {
    tally_meter *meter;
    tally_meter *cpu_meter; /* reads one thread's cpu-time in place of `meter`, or is NULL */
    unsigned count;
    tl_pass pass;
    unsigned sources;                        /* TL_SOURCE_BITs of those that the pass reads */
    int weight;                              /* of the present batch, in a profile */
    uint64_t loops;                          /* in `sum`: intervals that TALLY_LOOP began */
    uint64_t intervals;                      /* in `sum` */
    double overhead[TALLY_MAX_METRICS];      /* of one interval */
    double loop_overhead[TALLY_MAX_METRICS]; /* what one of those has more; for exact counts */
    tl_raw begin[TALLY_MAX_METRICS], end[TALLY_MAX_METRICS], sum[TALLY_MAX_METRICS];
    tl_raw cpu_begin, cpu_end, cpu_sum;
    uint64_t replaced; /* a bit for each slot whose figure is in `replacements` */
    double replacements[TALLY_MAX_METRICS];
    unsigned threads;   /* that share the totals, if there are several */
    bool of_one_thread; /* among those */
    tl_text metric_list;
} tl_stopwatch;

/* Opens the metrics of the request's pass, and describes them all in the reply. */
int tl_stopwatch_open(tl_stopwatch *stopwatch, const tl_worker_request *request,
                      tl_worker_reply *reply, tl_arena *arena, tally_error *err);

/* Opens one for the calling thread, with the same slots as `whole`. Only those that
 * tl_stopwatch_is_per_thread names have figures, and it leaves profiles to `whole`. */
int tl_stopwatch_open_for_thread(tl_stopwatch *stopwatch, const tl_stopwatch *whole,
                                 tally_error *err);
bool tl_stopwatch_is_per_thread(const tl_stopwatch *stopwatch, unsigned slot);

void tl_stopwatch_close(tl_stopwatch *stopwatch);

/* An interval lies between these. */
void tl_stopwatch_start(tl_stopwatch *stopwatch);
void tl_stopwatch_stop(tl_stopwatch *stopwatch);

/* Until the next clear, a slot's total is the sum of these amounts, and not what was measured. */
static inline void tl_stopwatch_replace(tl_stopwatch *stopwatch, unsigned slot, double amount)
{
    stopwatch->replaced |= UINT64_C(1) << slot;
    stopwatch->replacements[slot] += amount;
}

void tl_stopwatch_clear(tl_stopwatch *stopwatch);

/* Stores the sum of the intervals, less their overhead, with NaN for what is missing; then clears.
 * `coverage` may be NULL. */
void tl_stopwatch_take(tl_stopwatch *stopwatch, double *totals, double *coverage);

/* Finds the overhead. `empty_interval` must make one by the way that real ones are made. */
void tl_stopwatch_calibrate(tl_stopwatch *stopwatch, void (*empty_interval)(void *ctx), void *ctx);

#endif
