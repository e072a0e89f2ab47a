/* The part of a recording that is sampled from outside the program. */
#ifndef TL_MEASURE_RECORD_OUTSIDE_H
#define TL_MEASURE_RECORD_OUTSIDE_H

#include "measure/record/recording.h"

/* Arranges for the profiles that are wanted, before the recording starts. `command` is NULL for one
 * that attaches. CPU samples are taken inside the process only where that must be. */
int tl_outside_choose(tl_recording *recording, tl_sampling_options wanted, const char *command,
                      tally_error *err);

/* Records `recording->pid`, until the duration is up, it has ended, or we are interrupted. */
int tl_outside_attach(tl_recording *recording, tl_run *run, tally_error *err);

/* For tl_recording_run. The first forks the child, and leaves it held. The second comes after the
 * command's end, and may wait for a daemon that it started. Without sampling they do nothing. */
int tl_outside_begin(tl_recording *recording, tally_error *err);
void tl_outside_end(tl_recording *recording, tl_run *run);

/* Adds what has been sampled so far, if anything is. Call it after any merge, which would drop the
 * slices. */
void tl_outside_snapshot(const tl_recording *recording, tl_run *run);

#endif
