/* The path in TALLY_OUT, where "%p" stands for the process's id and "%%p" for a plain "%p". */
#ifndef TL_CORE_BASE_PID_PATTERN_H
#define TL_CORE_BASE_PID_PATTERN_H

#include "core/base/memory.h"

/* Whether each process gets a path of its own. */
bool tl_pid_pattern_varies(const char *pattern);

/* Stores the path for `pid`, and returns false if it does not fit. Async-signal-safe. */
bool tl_pid_pattern_expand(const char *pattern, int pid, char *path, size_t size);

/* The pattern that stands for exactly this path. */
const char *tl_pid_pattern_quote(tl_arena *arena, const char *path);

#endif
