/* The quick path: one metric, a known name in a known place, and no lock, system call or malloc.
 * Whatever else turns up goes to the general path. */
#ifndef TL_RUNTIME_SPAN_ENTER_H
#define TL_RUNTIME_SPAN_ENTER_H

#include "runtime/span/record.h"
#include "runtime/span/tree.h"
#include <stdarg.h>

/* The calling thread's state, if it may take the quick path. */
TL_INLINE tl_span_thread *tl_quick_thread(void)
{
    tl_span_thread *thread = TL_MINE(tl_this_thread);
    return TL_LIKELY(thread && TL_OWN(thread->quick) == TL_GET(tl_span_status)) ? thread : NULL;
}

/* Signal handlers run on this thread, so only the compiler needs holding back. */
TL_INLINE void tl_set_quick(tl_span_thread *thread, uint64_t value)
{
    atomic_signal_fence(memory_order_seq_cst);
    TL_SET(thread->quick, value);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Without `probing`, it gives up on a child that is not in its first slot. */
TL_INLINE bool tl_try_enter(tl_span_thread *thread, uint32_t name, tl_place place, bool probing)
{
    tl_open_span *parent = TL_OWN(thread->top), *frame = parent + 1;
    const tl_node *cursor = parent->cursor;
    const tl_child_entry *child =
        probing ? tl_child_slot(cursor, name) : &cursor->children[name & cursor->mask];
    if (TL_UNLIKELY(child->direct != name + 1) || TL_UNLIKELY(parent >= thread->reached) ||
        !tl_frame_encloses(thread, parent, place))
        return false;
    tl_node *node = child->node;
    if (!node->countdown) { /* nothing is sampled */
        tl_frame_fill(frame, node, place, place.form == TL_SCOPED);
        TL_SET(frame->mode, TL_QUICK_FRAME | 1);
        uint64_t ticks = tl_timer_ticks();
        uint64_t offset = tl_frame_charge(thread, frame, place.form, TL_TIMED);
        TL_SET(frame->start, tl_fine_time(ticks, thread->scale) + offset);
    } else {
        /* A child of a skipped call is skipped, and one of a call of weight 1 counts down. */
        uint32_t weight = TL_OWN(parent->mode), countdown = node->countdown - weight;
        if (TL_UNLIKELY(weight > 1) || TL_UNLIKELY(!countdown))
            return false;
        node->countdown = countdown;
        tl_frame_fill(frame, node, place, place.form == TL_SCOPED);
        tl_frame_skip(thread, frame, place.form);
    }
    TL_RELEASE(thread->top, frame); /* pairs with collect.c */
    return true;
}

/* False if the general path must do it. */
TL_INLINE bool tl_quick_enter(tl_span_thread *thread, uint32_t name, tl_place place, bool probing)
{
    tl_set_quick(thread, TL_BUSY);
    bool done = tl_try_enter(thread, name, place, probing);
    tl_set_quick(thread, thread->idle);
    return done;
}

/* Records a call that needs memory, or is the fastest or among the slowest, and clears TL_BUSY. */
void tl_leave_rarely(tl_span_thread *thread, const tl_open_span *frame, uint64_t now);

/* This clears TL_BUSY too. */
TL_INLINE void tl_leave_timed(tl_span_thread *thread, tl_open_span *frame)
{
    tl_node *node = frame->cursor;
    tl_stat *stat = &node->stats[0];
    TL_SET(thread->top, frame - 1);
    int64_t pending = TL_OWN(node->pending);
    if (TL_LIKELY(pending != TL_NO_VALUE) && TL_UNLIKELY(!tl_stat_spread(stat, pending, 1))) {
        tl_leave_rarely(thread, frame, tl_fine_time(tl_timer_ticks(), thread->scale));
        return;
    }
    uint64_t now = tl_fine_time(tl_timer_ticks(), thread->scale);
    int64_t children = TL_OWN(frame->children);
    int64_t time = tl_elapsed(TL_OWN(thread->hidden) + TL_OWN(frame->start), now, children);
    if (TL_UNLIKELY(time > node->slow_above || time < TL_OWN(stat->min))) {
        TL_SET(node->pending, TL_NO_VALUE);
        tl_leave_rarely(thread, frame, now);
        return;
    }
    TL_SET(node->pending, time);
    TL_BUMP(stat->sum, time);
    TL_BUMP(stat->self, time - children);
    TL_BUMP(frame[-1].children, time);
    tl_node_close(node, time, time, now);
    tl_set_quick(thread, thread->idle);
}

TL_INLINE bool tl_quick_leave(uintptr_t marker)
{
    tl_span_thread *thread = tl_quick_thread();
    if (TL_UNLIKELY(!thread))
        return false;
    tl_set_quick(thread, TL_BUSY);
    tl_open_span *frame = TL_OWN(thread->top);
    uint32_t mode = TL_OWN(frame->mode);
    bool is_top = frame->marker == marker;
    if (TL_LIKELY(is_top && !mode)) {
        TL_SET(thread->top, frame - 1);
        tl_set_quick(thread, thread->idle);
        return true;
    }
    if (TL_LIKELY(is_top && mode & TL_QUICK_FRAME)) {
        tl_leave_timed(thread, frame);
        return true;
    }
    tl_set_quick(thread, thread->idle);
    return false;
}

/* Gives a name's number, or 0 to ignore the span. */
typedef uint32_t tl_name_finder(tl_span_thread *thread, const void *key);

/* Entering returns the span's marker, or 0 if it took no frame. A named span's is made here. */
uintptr_t tl_general_enter(tl_name_finder *find_name, const void *key, tl_place place);
void tl_general_leave(uintptr_t marker, tl_form form);

/* Formats a note into `text`. Run it on a stack of ours, since vsnprintf takes several KiB. */
typedef struct tl_note_request {
    char *text;
    size_t size;
    const char *format;
    va_list args;
} tl_note_request;
void tl_note_format(void *request);

/* The caller's stack pointer, or just below it. */
#ifdef __clang__
#define TL_CALLER_STACK() ((const uintptr_t *)__builtin_frame_address(0))
#else
#define TL_CALLER_STACK() ((const uintptr_t *)__builtin_dwarf_cfa())
#endif

#endif
