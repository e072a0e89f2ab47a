/* The quick path: one metric, a known name in a known place, and no lock, system call or malloc.
 * Whatever else turns up goes to the general path. */
#ifndef TL_SPAN_ENTER_H
#define TL_SPAN_ENTER_H

#include "span/record.h"
#include "span/tree.h"

/* The calling thread's state, if it may take the quick path. */
TL_INLINE tl_span_thread *tl_quick_thread(void)
{
    tl_span_thread *thread = tl_this_thread;
    return TL_LIKELY(thread && TL_GET(thread->quick) == TL_GET(tl_span_gate)) ? thread : NULL;
}

/* Signal handlers run on this thread, so only the compiler needs holding back. */
TL_INLINE void tl_set_quick(tl_span_thread *thread, uint64_t value)
{
    atomic_signal_fence(memory_order_seq_cst);
    TL_SET(thread->quick, value);
    atomic_signal_fence(memory_order_seq_cst);
}

TL_INLINE bool tl_try_enter(tl_span_thread *thread, uint32_t name, tl_place place)
{
    tl_open_span *parent = TL_GET(thread->top), *frame = parent + 1;
    const tl_child *child = tl_child_slot(parent->cursor, name);
    if (TL_UNLIKELY(!child->direct || parent >= thread->reached ||
                    !tl_frame_encloses(thread, parent, place)))
        return false;
    tl_node *node = child->node;
    uint32_t weight = TL_GET(parent->weight), countdown = node->countdown;
    if (weight == 1 && !countdown) {
        tl_frame_fill(frame, node, place, place.form == TL_SCOPED);
        TL_SET(frame->weight, 1);
        uint64_t offset = tl_frame_charge(thread, frame, place.form, TL_TIMED);
        TL_SET(frame->start, tl_fine_time(tl_cpu_timer(), thread->scale) + offset);
    } else if (TL_LIKELY(!weight || (weight == 1 && countdown > 1))) {
        node->countdown = countdown - weight;
        tl_frame_fill(frame, node, place, place.form == TL_SCOPED);
        tl_frame_skip(thread, frame, place.form);
    } else {
        return false;
    }
    TL_RELEASE(thread->top, frame); /* pairs with collect.c */
    return true;
}

/* False if the general path must do it. */
TL_INLINE bool tl_quick_enter(tl_span_thread *thread, uint32_t name, tl_place place)
{
    tl_set_quick(thread, TL_BUSY);
    bool done = tl_try_enter(thread, name, place);
    tl_set_quick(thread, thread->idle);
    return done;
}

/* Records a call that needs memory or is among the slowest, and clears TL_BUSY. */
void tl_leave_rarely(tl_span_thread *thread, const tl_open_span *frame, uint64_t now);

TL_INLINE void tl_leave_timed(tl_span_thread *thread, tl_open_span *frame)
{
    tl_set_quick(thread, TL_BUSY);
    uint64_t now = tl_fine_time(tl_cpu_timer(), thread->scale);
    TL_SET(thread->top, frame - 1);
    tl_node *node = frame->cursor;
    int64_t time = tl_frame_elapsed(thread, frame, now);
    unsigned bucket = tl_bucket_of((uint64_t)time);
    _Atomic uint64_t *octave = TL_GET(node->stats[0].octaves[bucket / TL_OCTAVE_BUCKETS]);
    if (TL_UNLIKELY(!octave || time > node->bar)) {
        tl_leave_rarely(thread, frame, now);
        return;
    }
    TL_ADD(node->stats[0].self, time - TL_GET(frame->children));
    TL_ADD(frame[-1].children, time);
    tl_stat_add(&node->stats[0], octave, bucket, time, 1);
    tl_node_close(node, time, time, now);
    tl_set_quick(thread, thread->idle);
}

TL_INLINE bool tl_quick_leave(uintptr_t marker)
{
    tl_span_thread *thread = tl_quick_thread();
    if (TL_UNLIKELY(!thread))
        return false;
    tl_open_span *frame = TL_GET(thread->top);
    if (TL_UNLIKELY(frame->marker != marker || frame->way == TL_GENERAL))
        return false;
    if (frame->way == TL_SKIPPED)
        TL_SET(thread->top, frame - 1);
    else
        tl_leave_timed(thread, frame);
    return true;
}

/* Gives a name's number, or 0 to ignore the span. */
typedef uint32_t tl_namer(tl_span_thread *thread, const void *key);

/* Entering returns the span's marker, or 0 if it took no frame. A named span's is made here. */
uintptr_t tl_general_enter(tl_namer *namer, const void *key, tl_place place);
void tl_general_leave(uintptr_t marker, tl_form form);

/* The caller's stack pointer, or just below it. */
#ifdef __clang__
#define TL_CALLER_STACK() ((const uintptr_t *)__builtin_frame_address(0))
#else
#define TL_CALLER_STACK() ((const uintptr_t *)__builtin_dwarf_cfa())
#endif

#endif
