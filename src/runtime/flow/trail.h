/* A level at even steps of time, in fixed memory. Any thread may add to it, and none ever waits. */
#ifndef TL_RUNTIME_FLOW_TRAIL_H
#define TL_RUNTIME_FLOW_TRAIL_H

#include "runtime/span/state.h"

enum { TL_TRAIL_POINTS = TL_MOST_POINTS - 2 }; /* a reader adds the next and the present */

/* Start from {0}. Times are in the clock's ticks. */
typedef struct tl_trail {
    _Atomic uint64_t due;     /* the time of the next point */
    _Atomic uint64_t version; /* odd while a thread is writing */
    _Atomic bool stale;       /* its points are from before a reset */
    _Atomic unsigned count;
    _Atomic uint64_t first, step;
    _Atomic double values[TL_TRAIL_POINTS];
} tl_trail;

TL_INLINE bool tl_trail_is_due(const tl_trail *trail, uint64_t now)
{
    return TL_UNLIKELY(now >= TL_GET(trail->due));
}

/* For the first change after a point fell due. Until then the level had stood at `before`. */
void tl_trail_add(tl_trail *trail, uint64_t now, double before, double after);

void tl_trail_forget(tl_trail *trail);
void tl_trail_after_fork(tl_trail *trail);

/* Its points, and then `last`. `start` is the epoch's. */
tl_history tl_trail_read(tl_arena *arena, const tl_trail *trail, uint64_t start, tl_point last);

/* A reading of the clock, as nanoseconds since `start`; 0 if it was earlier. */
double tl_moment(uint64_t ticks, uint64_t start);

#endif
