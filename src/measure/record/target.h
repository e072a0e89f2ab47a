/* What can be learned of a recorded program from outside it. */
#ifndef TL_MEASURE_RECORD_TARGET_H
#define TL_MEASURE_RECORD_TARGET_H

#include "core/base/memory.h"
#include <stdint.h>
#include <sys/types.h>

/* Why this program cannot load our libraries, with its path and the remedy; NULL if its file shows
 * no reason. A name with no slash is sought in PATH, and scripts are followed. */
const char *tl_target_fault(tl_arena *arena, const char *command);

/* Whether a program has spans of its own. Only a sampler inside it can tell which one is open. */
bool tl_target_has_spans(const char *command);

/* The CPU time, in ns and rounded down, of the children that a process waited for. Call it once the
 * process has ended, and before it is reaped. 0 if the kernel does not say. */
uint64_t tl_target_childrens_time(pid_t ended);

#endif
