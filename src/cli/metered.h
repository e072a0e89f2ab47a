/* A whole command under a meter. */
#ifndef TL_CLI_METERED_H
#define TL_CLI_METERED_H

#include "cli/child.h"
#include "run/run.h"

/* Runs the command once, and stores its cost as the totals of `run`. On failure, an
 * `exit_status` of 0 means that the list was at fault, and the command never started. */
int tl_metered_run(tl_child *child, const char *metrics, bool kernel, tl_run *run,
                   tally_error *err);

#endif
