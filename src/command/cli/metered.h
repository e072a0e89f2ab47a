/* A whole command under a meter. */
#ifndef TL_COMMAND_CLI_METERED_H
#define TL_COMMAND_CLI_METERED_H

#include "core/run/run.h"
#include "core/view/view.h"
#include "measure/child/child.h"

/* Runs the command once, and stores its cost as the totals of `run`. On failure, an
 * `exit_status` of 0 means that the list was at fault, and the command never started. */
int tl_metered_run(tl_child *child, const char *metrics, bool kernel, tl_run *run,
                   tally_error *err);

/* Adds to each total's scope that it includes "the translator's" own work, say. */
void tl_metered_note_our_work(tl_run *run, const char *whose);

/* Saves the run, unless `out` is NULL, and prints it on stderr. Returns our own exit status. */
int tl_metered_report(const tl_child *child, tl_run *run, const char *out, const tl_view *view);

#endif
