/* The part of `tally record` for --locks. */
#ifndef TL_CLI_RECORD_LOCKS_H
#define TL_CLI_RECORD_LOCKS_H

#include "record/recording.h"

/* Adds the hooks to the environment of an open recording. */
int tl_record_locks_preload(tl_recording *recording, tally_error *err);

/* Turns the offsets in locks' names into lines, or says why there are no locks. */
void tl_record_locks_finish(tl_run *run, const char *command);

#endif
