/* Fixed workloads, timed in thread CPU time, that tell a slow machine from slow code.
 * They need nothing else of the span profiler, so the command can link them. */
#ifndef TL_RUNTIME_SPAN_BASELINE_H
#define TL_RUNTIME_SPAN_BASELINE_H

#include "core/run/profile.h"

/* Times each probe a few times, in about a millisecond, and adds the readings to the profile's
 * baseline. Does nothing under TALLY_BASELINE=0. Returns 0 or -ENOMEM. */
TL_SHARED int tl_baseline_measure(tl_arena *arena, tl_run_profile *profile);

#endif
