/* The clock behind `time`: the processor's timer where it can be trusted, else CLOCK_MONOTONIC. */
#ifndef TL_RUNTIME_METER_CLOCK_H
#define TL_RUNTIME_METER_CLOCK_H

#include "core/base/monotonic.h"
#include "runtime/meter/cpu.h"
#include <stdbool.h>

typedef struct tl_clock {
    bool is_timer;
    double ns_per_tick;
    const char *name;
} tl_clock;

/* The first call takes a quarter of a millisecond, to find the timer's rate. */
const tl_clock *tl_clock_get(void);

/* Puts the timer in `clock`, if it can be trusted. */
void tl_timer_offer(tl_clock *clock);

/* Apple's timer jumps while the machine sleeps, and is read by different instructions from one
 * processor to the next. Its own function deals with both. */
#if TL_ON_DARWIN
#include <mach/mach_time.h>
#define tl_timer_ticks mach_absolute_time
#else
#define tl_timer_ticks tl_cpu_timer
#endif

/* Not fenced: the processor may move it a few nanoseconds among the instructions around it. */
TL_INLINE uint64_t tl_clock_ticks(const tl_clock *clock)
{
    return TL_LIKELY(clock->is_timer) ? tl_timer_ticks() : tl_monotonic_ns();
}

#endif
