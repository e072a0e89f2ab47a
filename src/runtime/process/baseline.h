/* Fixed workloads, timed in thread CPU time, that tell a slow machine from slow code. */
#ifndef TL_RUNTIME_PROCESS_BASELINE_H
#define TL_RUNTIME_PROCESS_BASELINE_H

#include "core/run/run.h"
#include "runtime/process/copies.h"

/* Times each probe a few times, in about a millisecond, and adds the readings to the profile's
 * baseline. Does nothing under TALLY_BASELINE=0. Returns 0 or -ENOMEM. */
TL_SHARED int tl_baseline_measure(tl_arena *arena, tl_run_profile *profile)
    TL_OF_THIS_RELEASE(tl_baseline_measure);

/* What the parallel probe would take just now, judged from 15 microseconds of it; NaN under
 * TALLY_BASELINE=0. One thread at a time may call it. */
TL_SHARED double tl_baseline_brief(void) TL_OF_THIS_RELEASE(tl_baseline_brief);

/* As tl_baseline_measure, but the readings are kept for this process's reports. */
void tl_baseline_probe(void);

/* Adds the kept readings, and a warning if they show an unsteady machine. */
void tl_baseline_add_to_run(tl_run *run);

void tl_baseline_forget(void);
void tl_baseline_in_child(void);

#endif
