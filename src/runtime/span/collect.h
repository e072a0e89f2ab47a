/* Reads a thread's tree into a run's spans, while the thread carries on. */
#ifndef TL_RUNTIME_SPAN_COLLECT_H
#define TL_RUNTIME_SPAN_COLLECT_H

#include "runtime/span/state.h"

/* `start` is the epoch's. Some strings are the thread's own, so merge the result before the thread
 * can end. Failure shows in the arena. */
tl_run_spans tl_collect(tl_arena *arena, const tl_span_thread *thread, uint64_t start);

/* Fills an empty histogram, and returns the spread of the same values. `pending` is NULL, unless
 * this is a node's time. */
tl_spread tl_stat_read(tl_arena *arena, const tl_stat *stat, const _Atomic int64_t *pending,
                       tl_histogram *histogram);

#endif
