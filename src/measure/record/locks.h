/* The locks in a recording's journals, with their names and lines. */
#ifndef TL_MEASURE_RECORD_LOCKS_H
#define TL_MEASURE_RECORD_LOCKS_H

#include "core/run/run.h"
#include "measure/record/census.h"
#include "runtime/stacks/names.h"

/* Adds the locks of every process to `run`. Its spans must be there already, since they name the
 * locks that they waited for. The names live in the namer's arena. */
void tl_recorded_locks_add(const char *folder, const tl_census *census, tl_namer *namer,
                           tl_run *run);

#endif
