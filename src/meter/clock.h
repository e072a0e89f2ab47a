/* The clock behind `time`: the processor's timer where it can be trusted, else CLOCK_MONOTONIC. */
#ifndef TL_METER_CLOCK_H
#define TL_METER_CLOCK_H

#include "base/monotonic.h"
#include "meter/cpu.h"
#include <stdbool.h>

typedef struct tl_clock {
    bool is_timer;
    double ns_per_tick;
    const char *name;
} tl_clock;

/* The first call takes a quarter of a millisecond, to find the timer's rate. */
const tl_clock *tl_clock_get(void);

/* Not fenced: the processor may move it a few nanoseconds among the instructions around it. */
TL_INLINE uint64_t tl_clock_ticks(const tl_clock *clock)
{
    return TL_LIKELY(clock->is_timer) ? tl_cpu_timer() : tl_monotonic_ns();
}

#endif
