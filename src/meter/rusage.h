#ifndef TL_METER_RUSAGE_H
#define TL_METER_RUSAGE_H

#include <stdint.h>
#include <sys/time.h>

static inline uint64_t tl_timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

#endif
