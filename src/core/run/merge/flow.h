/* Adding together the tasks, queues, locks and gauges that share a name. */
#ifndef TL_CORE_RUN_MERGE_FLOW_H
#define TL_CORE_RUN_MERGE_FLOW_H

#include "core/run/profile.h"

/* `into` shares text and histories with `from`. Failure shows in the arena. */
void tl_flow_merge(tl_arena *arena, tl_run_flow *into, const tl_run_flow *from);

/* The same for one lock. */
void tl_flow_add_lock(tl_arena *arena, tl_run_flow *flow, const tl_run_lock *from);

/* Each process's events keep their own times, from the start of its profile. */
void tl_timeline_merge(tl_arena *arena, tl_timeline **into, const tl_timeline *from);

#endif
