/* What xnu says of a process and its threads. These return false, with errno, on failure. */
#ifndef TL_CORE_BASE_PROC_DARWIN_H
#define TL_CORE_BASE_PROC_DARWIN_H

#include "core/base/thread.h"
#include <libproc.h>
#include <stdint.h>
#include <unistd.h>

/* The kernel numbers threads in 64 bits, in the order of their birth. Our ids keep the low 31. */
static inline int tl_thread_shorten(uint64_t number)
{
    return (int)(number & INT32_MAX);
}

/* Its times are in nanoseconds, and move in microseconds. */
bool tl_thread_info(int id, struct proc_threadinfo *info);

static inline bool tl_task_info(struct proc_taskinfo *info)
{
    return proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, info, sizeof *info) == sizeof *info;
}

/* Its times are in the kernel's ticks. A child answers until it has been waited for. */
static inline bool tl_process_usage(pid_t pid, struct rusage_info_v4 *usage)
{
    return proc_pid_rusage(pid, RUSAGE_INFO_V4, (rusage_info_t *)usage) == 0;
}

#endif
