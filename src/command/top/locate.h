/* Finding a running program's snapshots. */
#ifndef TL_COMMAND_TOP_LOCATE_H
#define TL_COMMAND_TOP_LOCATE_H

#include "core/run/run.h"
#include <limits.h>
#include <sys/types.h>

/* `word` is a file, or the pid of a program that has TALLY_OUT and TALLY_INTERVAL or that
 * `tally record --interval` is recording. `*pid` is 0 for a file. A program's file may be yet to
 * appear. */
int tl_live_locate(const char *word, char path[PATH_MAX], pid_t *pid, tally_error *err);

/* Whether this is a snapshot of a program that is still running. */
bool tl_run_is_live(const tl_run *run);

#endif
