#ifndef TL_RUNTIME_METER_RUSAGE_H
#define TL_RUNTIME_METER_RUSAGE_H

#include <stdint.h>
#include <sys/resource.h>
#include <sys/time.h>

static inline uint64_t tl_timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static inline uint64_t tl_usage_cpu_ns(const struct rusage *usage)
{
    return tl_timeval_ns(usage->ru_utime) + tl_timeval_ns(usage->ru_stime);
}

/* The calling thread's usage. Returns a bit for each of rusage's fields in metric.h, if known. */
unsigned tl_rusage_of_thread(struct rusage *usage);

/* Why a thread's field may be unknown, and the remedy. */
const char *tl_rusage_lapse(void);

#endif
