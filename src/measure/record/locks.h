/* The part of `tally record` for --locks. */
#ifndef TL_MEASURE_RECORD_LOCKS_H
#define TL_MEASURE_RECORD_LOCKS_H

#include "core/run/run.h"

/* Turns the offsets in locks' names into lines, or says why there are no locks. */
void tl_record_locks_finish(tl_run *run, const char *command, bool is_whole);

#endif
