/* What a benchmark with no work in it costs. This file is compiled as a user's would be, so that
 * its calls take the same way as theirs. */
#include "core/base/monotonic.h"
#include "runtime/bench/body.h"
#include <math.h>

static void empty_interval(void *ctx)
{
    tally_bench b = {.stopwatch = ctx, .paused = true, .measuring = true};
    tally_resume(&b);
    tally_pause(&b);
    TL_BARRIER();
}

static bool stop(TL_UNUSED tl_driver *driver, TL_UNUSED uint64_t steps, TL_UNUSED bool can_go_on)
{
    return false;
}

static void ignore(TL_UNUSED tl_driver *driver)
{
}

/* This is the shortest way into and out of TALLY_LOOP. There is no loop in it for a compiler to
 * unroll or align, so what is subtracted is never more than a real loop has spent. */
static void calibrate_loop(tl_stopwatch *stopwatch)
{
    tl_driver driver = {.taken = stop, .set_up = ignore};
    static const tl_benchmark plain;
    tally_bench b = {stopwatch, &driver, &plain, .fixed_batch = 1};
    if (TL_LIKELY(tally_loop_begin(&b)))
        tally_loop_next(&b);
    TL_BARRIER();
    double totals[TALLY_MAX_METRICS];
    tl_stopwatch_take(stopwatch, totals, NULL);
    for (unsigned i = 0; i < stopwatch->count; i++) /* the overhead so far is already taken out */
        stopwatch->loop_overhead[i] += isnan(totals[i]) ? 0 : totals[i];
}

void tl_body_calibrate(tl_stopwatch *stopwatch)
{
    enum { LOOP_ROUNDS = 8 };
    tl_pass pass = stopwatch->pass;
    if (pass == TL_FOR_TIMING || pass == TL_FOR_LATENCY || pass == TL_FOR_EXACT)
        tl_stopwatch_calibrate(stopwatch, empty_interval, stopwatch);
    /* The simulated processor takes longer while it is cold, so only the last round counts. */
    for (int round = 0; pass == TL_FOR_EXACT && round < LOOP_ROUNDS; round++)
        calibrate_loop(stopwatch);
}

double tl_body_empty_step(void)
{
    enum { STEPS = 20000, TRIES = 3 };
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t start = tl_monotonic_ns();
        for (uint64_t left = STEPS; left;)
            left = tally_count_down_(left);
        uint64_t took = tl_monotonic_ns() - start;
        least = TL_MIN(least, took);
    }
    return (double)least / STEPS;
}
