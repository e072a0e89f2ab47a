/* Spans that belong to a task, and leave the thread when it is suspended.
 *
 * A task runs above a floor: a frame that stands for the root of the tree, so that its spans have
 * the same path on any thread. The thread's own spans lie below, and are charged nothing for it.
 * Everything here expects the thread to be busy. */
#ifndef TL_RUNTIME_SPAN_PARK_H
#define TL_RUNTIME_SPAN_PARK_H

#include "runtime/span/calls.h"

/* One metric of a parked span, so far. */
typedef struct tl_parked_figure {
    int64_t whole;    /* TL_NO_VALUE if it could not be read */
    int64_t children; /* of those that have ended; for a peak, the change in the level */
    int64_t self;
} tl_parked_figure;

typedef struct tl_parked {
    uintptr_t marker;
    uint32_t name, weight;
    /* The start of a tl_span_call, which has its note, children and waits. */
    uint64_t call[offsetof(tl_span_call, values) / sizeof(uint64_t)];
    tl_parked_figure figures[]; /* one for each column */
} tl_parked;

static inline size_t tl_parked_size(unsigned columns)
{
    return sizeof(tl_parked) + columns * sizeof(tl_parked_figure);
}

/* Takes the innermost span off the thread. `inner` is the one that was parked just before it, or
 * NULL. What it has cost so far shows in reports meanwhile. */
void tl_park(tl_span_thread *thread, const tl_parked *inner, tl_parked *out);

/* Puts a span back. After a reset it is `stale`, and counts from now, as a new call. */
bool tl_unpark(tl_span_thread *thread, const tl_parked *parked, bool stale);

#endif
