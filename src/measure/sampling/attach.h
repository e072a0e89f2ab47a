/* Takes on every thread of a running process, and of the descendants that it has already. */
#ifndef TL_MEASURE_SAMPLING_ATTACH_H
#define TL_MEASURE_SAMPLING_ATTACH_H

#include "core/base/error.h"
#include "measure/sampling/rings.h"
#include "measure/sampling/tracker.h"

/* Counts in `*left_out` the descendants that we may not watch. */
int tl_attach(tl_rings *rings, tl_tracker *tracker, pid_t pid, uint64_t *left_out,
              tally_error *err);

#endif
