/* Where a concurrent program loses its time, in words. */
#ifndef TL_CORE_VIEW_FINDINGS_H
#define TL_CORE_VIEW_FINDINGS_H

#include "core/run/run.h"

/* Sentences, the weightiest first; none if nothing stands out. */
tl_strings tl_find_bottlenecks(tl_arena *arena, const tl_run *run);

#endif
