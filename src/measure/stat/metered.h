/* A whole command under a meter. */
#ifndef TL_MEASURE_STAT_METERED_H
#define TL_MEASURE_STAT_METERED_H

#include "core/run/run.h"
#include "measure/child/child.h"

/* Runs the command once, and stores its cost as the totals of `run`. It may be held already.
 * On failure, an `exit_status` of 0 means that the list was at fault, and the command never
 * started. */
int tl_metered_run(tl_child *child, const char *metrics, bool kernel, tl_run *run,
                   tally_error *err);

/* Adds to each total's scope that it includes "the translator's" own work, say. */
void tl_metered_note_our_work(tl_run *run, const char *whose);

#endif
