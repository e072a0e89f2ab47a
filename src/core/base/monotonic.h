/* The system's clocks in nanoseconds, for deadlines and calibration. */
#ifndef TL_CORE_BASE_MONOTONIC_H
#define TL_CORE_BASE_MONOTONIC_H

#include "core/base/platform.h"
#include <stdint.h>
#include <time.h>

static inline uint64_t tl_timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline struct timespec tl_timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

/* 0 if the clock cannot be read. */
static inline uint64_t tl_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return tl_timespec_ns(now);
}

static inline uint64_t tl_monotonic_ns(void)
{
    return tl_clock_ns(TL_STEADY_CLOCK);
}

#endif
