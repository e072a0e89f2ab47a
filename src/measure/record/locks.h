/* The locks in a recording's journals, with their names and lines. */
#ifndef TL_MEASURE_RECORD_LOCKS_H
#define TL_MEASURE_RECORD_LOCKS_H

#include "core/run/run.h"
#include "measure/record/census.h"
#include "measure/record/journals.h"
#include "runtime/stacks/names.h"

/* Adds the locks in a set of journals to `run`. Its spans must be there already, since they name
 * the locks that they waited for. The names live in the namer's arena. Returns the number of uses
 * of locks that there was no room to count. */
uint64_t tl_recorded_locks_add(const tl_journal_set *set, const tl_census *census, tl_namer *namer,
                               tl_run *run);

/* Warns of `lost` such uses, and of locks that had to be pooled. */
void tl_recorded_locks_warn(uint64_t lost, tl_run *run);

#endif
