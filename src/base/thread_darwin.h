/* What xnu says of a thread of this process. */
#ifndef TL_BASE_THREAD_DARWIN_H
#define TL_BASE_THREAD_DARWIN_H

#include "base/thread.h"
#include <libproc.h>
#include <stdint.h>

/* The kernel numbers threads in 64 bits, in the order of their birth. Our ids keep the low 31. */
static inline int tl_thread_shorten(uint64_t number)
{
    return (int)(number & INT32_MAX);
}

/* Its times are in nanoseconds, and move in microseconds. False, with errno, on failure. */
bool tl_thread_info(int id, struct proc_threadinfo *info);

#endif
