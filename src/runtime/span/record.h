/* The steps of beginning and ending a span that the quick and the general path share. */
#ifndef TL_RUNTIME_SPAN_RECORD_H
#define TL_RUNTIME_SPAN_RECORD_H

#include "runtime/span/durations.h"
#include "runtime/span/state.h"

/* Where a span is being begun. */
typedef struct tl_place {
    tl_form form;
    uintptr_t marker;
    /* For a scope, the slot with its function's return address; else the caller's stack pointer. */
    const uintptr_t *position;
    /* For an instrumented function, where its hook and it will return to; 0 if that is unknown. */
    uintptr_t hook_site, return_address;
} tl_place;

/* False if a longjmp may have left `frame`, or this is not the thread's usual stack. Only memory
 * between the caller and the top of that stack is read. */
TL_INLINE bool tl_frame_encloses(const tl_span_thread *thread, const tl_open_span *frame,
                                 tl_place place)
{
    uintptr_t here = (uintptr_t)place.position;
    return TL_LIKELY(here >= thread->stack_low) && TL_LIKELY(here <= (uintptr_t)frame->anchor) &&
           TL_LIKELY(*frame->anchor == frame->resume) &&
           (place.form != TL_SCOPED || TL_LIKELY(frame->marker != place.marker)) &&
           (place.form != TL_FUNCTION || frame->stack >= here);
}

/* False for a recursive call. */
TL_INLINE bool tl_frame_is_outermost(const tl_open_span *frame)
{
    return frame->cursor != frame[-1].cursor;
}

TL_INLINE bool tl_frame_is_function(const tl_open_span *frame)
{
    return frame->stack != UINTPTR_MAX;
}

/* A floor is no span: it is the thread's base, or lies under a running task. */
TL_INLINE bool tl_frame_is_floor(const tl_span_thread *thread, const tl_open_span *frame)
{
    return TL_GET(frame->node) == thread->root;
}

TL_INLINE void tl_frame_fill(tl_open_span *frame, tl_node *node, tl_place place, bool anchored)
{
    TL_RELEASE(frame->node, node); /* pairs with collect.c */
    frame->cursor = node;
    frame->marker = place.marker;
    frame->anchor = anchored ? place.position : frame[-1].anchor;
    frame->resume = anchored ? *place.position : frame[-1].resume;
    frame->stack = place.form == TL_FUNCTION ? (uintptr_t)place.position : UINTPTR_MAX;
    if (place.form == TL_FUNCTION)
        frame->hook_site = place.hook_site;
    TL_BUMP(node->calls, 1);
}

TL_INLINE void tl_frame_skip(tl_span_thread *thread, tl_open_span *frame, tl_form form)
{
    const tl_overhead *cost = &thread->costs[form][TL_SKIPPED];
    TL_SET(frame->mode, 0);
    TL_BUMP(thread->hidden, (uint64_t)cost->outer);
    thread->skipped++;
}

/* Hides the span's whole cost from its parents, and the inner part from itself. Returns what to
 * add to the clock to get its start. */
TL_INLINE uint64_t tl_frame_charge(tl_span_thread *thread, tl_open_span *frame, tl_form form,
                                   tl_route route)
{
    const tl_overhead *cost = &thread->costs[form][route];
    uint64_t hidden = TL_OWN(thread->hidden) + (uint64_t)cost->outer;
    TL_SET(thread->hidden, hidden);
    TL_SET(frame->children, 0);
    return (uint64_t)cost->inner - hidden;
}

/* Never less than its children's, even if the clock has stepped back. */
TL_INLINE int64_t tl_elapsed(uint64_t start, uint64_t now, int64_t children)
{
    int64_t elapsed = (int64_t)(now - start) >> __builtin_ctz(TL_FINE);
    return TL_MAX(elapsed, children);
}

TL_INLINE int64_t tl_frame_elapsed(const tl_span_thread *thread, const tl_open_span *frame,
                                   uint64_t now)
{
    return tl_elapsed(TL_GET(thread->hidden) + TL_GET(frame->start), now, TL_GET(frame->children));
}

/* Adds to the histogram and the squares. False if the value's octave has no memory yet. */
TL_INLINE bool tl_stat_spread(tl_stat *stat, int64_t value, uint32_t weight)
{
    if (TL_LIKELY(tl_is_in_first_octave(value))) {
        _Atomic uint64_t *first = TL_OWN(stat->octaves[0]);
        if (TL_UNLIKELY(!first))
            return false;
        TL_BUMP(first[value], weight);
        return true;
    }
    tl_bucket_place place = tl_bucket_place_of(value);
    _Atomic uint64_t *octave = TL_OWN(stat->octaves[place.octave]);
    if (TL_UNLIKELY(!octave))
        return false;
    TL_BUMP(octave[place.bucket], weight);
    TL_SET(stat->squares, TL_OWN(stat->squares) + (double)value * (double)value * weight);
    return true;
}

/* Adds to all of a statistic, making room in its histogram if need be. */
void tl_stat_add(tl_span_thread *thread, tl_stat *stat, int64_t value, uint32_t weight);

/* Closes an outermost call, which took `share` of its parent's. The releases pair with calls.c. */
TL_INLINE void tl_node_close(tl_node *node, int64_t time, int64_t share, uint64_t now)
{
    uint64_t outer = TL_OWN(node->parent->closed);
    if (TL_UNLIKELY(TL_OWN(node->parent_call[outer % TL_RING]) != outer)) {
        TL_PUT(node->parent_call[outer % TL_RING], outer);
        TL_PUT(node->time_in_parent[outer % TL_RING], 0);
    }
    TL_BUMP(node->time_in_parent[outer % TL_RING], share);
    uint64_t call = TL_OWN(node->closed);
    TL_PUT(node->ended[call % TL_RING], now);
    TL_PUT(node->stats[0].latest[call % TL_RING], time);
    TL_PUT(node->closed, call + 1);
}

/* Records the measured span that has just been taken off the stack, as of `now`. */
void tl_record(tl_span_thread *thread, const tl_open_span *frame, uint64_t now, bool finished);

#endif
