/* What a benchmark with no work in it costs. This file is compiled as a user's would be, so that
 * its calls take the same way as theirs. */
#include "base/monotonic.h"
#include "bench/body.h"

void tl_body_empty_stretch(void *ctx)
{
    tally_bench b = {.gauge = ctx, .paused = true, .measuring = true};
    tally_resume(&b);
    tally_pause(&b);
    TL_BARRIER();
}

double tl_body_empty_step(void)
{
    enum { STEPS = 20000, TRIES = 3 };
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t start = tl_monotonic_ns();
        for (uint64_t left = STEPS; left; left--)
            __asm__ volatile("" : : "r"(left));
        uint64_t took = tl_monotonic_ns() - start;
        least = TL_MIN(least, took);
    }
    return (double)least / STEPS;
}
