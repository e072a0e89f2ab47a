/* What the CPU baseline says about the machine. It informs warnings, and never scales a result. */
#ifndef TL_CORE_RUN_BASELINE_H
#define TL_CORE_RUN_BASELINE_H

#include "core/run/profile.h"

/* Adds one reading of a probe. */
void tl_baseline_add(tl_arena *arena, tl_baseline *baseline, const char *probe, double ns);

/* Adds all the readings of `from`, such as a worker's. */
void tl_baseline_merge(tl_arena *arena, tl_baseline *into, const tl_baseline *from);

/* A warning if the machine's speed moved during `run`, or differs from that in `earlier`, which
 * may be NULL. Otherwise NULL. */
const char *tl_baseline_warning(tl_arena *arena, const tl_run_profile *run,
                                const tl_run_profile *earlier);

#endif
