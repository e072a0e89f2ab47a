/* The system calls that a thread can be blocked in, each with a small number. */
#ifndef TL_MEASURE_SAMPLING_BLOCKING_H
#define TL_MEASURE_SAMPLING_BLOCKING_H

#include "core/base/memory.h"
#include "measure/sampling/proc.h"

/* It is above 0. For a call such as read, it also tells a socket from a pipe or a file. */
unsigned tl_blocking_number(pid_t tid, const tl_blocked_thread *blocked);

/* "fsync", or "read (socket)". */
const char *tl_blocking_name(tl_arena *arena, unsigned number);

/* Whether a thread that has no work might wait so. Waiting for a disk is never idle. */
bool tl_blocking_may_be_idle(unsigned number);

#endif
