/* The history of a level, such as a queue's depth: its value at even steps of time. The memory is
 * fixed, so the step doubles whenever it is full. Any thread may add to it, and none ever waits. */
#ifndef TL_RUNTIME_FLOW_HISTORY_H
#define TL_RUNTIME_FLOW_HISTORY_H

#include "runtime/span/state.h"

enum { TL_HISTORY_POINTS = TL_MOST_POINTS - 2 }; /* a reader adds the next and the present */

/* Start from {0}. Times are in the clock's ticks. */
typedef struct tl_level_history {
    _Atomic uint64_t due;     /* the time of the next point */
    _Atomic uint64_t version; /* odd while a thread is writing */
    _Atomic bool stale;       /* its points are from before a reset */
    _Atomic unsigned count;
    _Atomic uint64_t first, step;
    _Atomic double values[TL_HISTORY_POINTS];
} tl_level_history;

TL_INLINE bool tl_level_history_is_due(const tl_level_history *history, uint64_t now)
{
    return TL_UNLIKELY(now >= TL_GET(history->due));
}

/* For the first change after a point fell due. Until then the level had stood at `before`. */
void tl_level_history_add(tl_level_history *history, uint64_t now, double before, double after);

void tl_level_history_forget(tl_level_history *history, bool in_child);

/* Its points, and then `last`. `start` is the epoch's. */
tl_history tl_level_history_read(tl_arena *arena, const tl_level_history *history, uint64_t start,
                                 tl_point last);

/* A reading of the clock, as nanoseconds since `start`; 0 if it was earlier. */
double tl_ns_since_start(uint64_t ticks, uint64_t start);

#endif
