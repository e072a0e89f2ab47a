/* A benchmark's breakdown by span. */
#ifndef TL_CORE_RUN_PER_STEP_H
#define TL_CORE_RUN_PER_STEP_H

#include "core/run/profile.h"

/* Fills the spans of `out` with (long run - short run) / steps, leaving its baseline alone.
 * `short_run` may be NULL; otherwise `steps` is the long run's extra steps, and spans that those
 * never call are left out. Peaks and the figures of single calls are the long run's. Everything is
 * copied into `arena`. Returns 0, -EINVAL for no steps, or -ENOMEM. */
int tl_profile_per_step(tl_arena *arena, const tl_run_profile *long_run,
                        const tl_run_profile *short_run, uint64_t steps, tl_run_profile *out);

#endif
