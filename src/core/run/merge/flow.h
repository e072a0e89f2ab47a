/* Adding together the locks that share a name. */
#ifndef TL_CORE_RUN_MERGE_FLOW_H
#define TL_CORE_RUN_MERGE_FLOW_H

#include "core/run/profile.h"

/* `flow` shares text with `from`. Failure shows in the arena. */
void tl_flow_add_lock(tl_arena *arena, tl_run_flow *flow, const tl_run_lock *from);

#endif
