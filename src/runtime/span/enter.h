/* The quick path: one metric, a known name in a known place, and no lock, system call or malloc.
 * Whatever else turns up goes to the general path. */
#ifndef TL_RUNTIME_SPAN_ENTER_H
#define TL_RUNTIME_SPAN_ENTER_H

#include "runtime/span/record.h"
#include "runtime/span/sample.h"
#include "runtime/span/tree.h"
#include <stdarg.h>

/* The calling thread's state, if it may take the quick path. */
TL_INLINE tl_span_thread *tl_quick_thread(void)
{
    tl_span_thread *thread = TL_MINE(tl_this_thread);
    return TL_LIKELY(thread && TL_OWN(thread->quick) == TL_GET(tl_span_status)) ? thread : NULL;
}

/* Sets the `quick` of the calling thread's spans, or of its locks. Signal handlers run on this
 * thread, so only the compiler needs holding back. */
TL_INLINE void tl_set_quick(_Atomic uint64_t *quick, uint64_t value)
{
    atomic_signal_fence(memory_order_seq_cst);
    TL_SET(*quick, value);
    atomic_signal_fence(memory_order_seq_cst);
}

TL_INLINE void tl_frame_start(tl_span_thread *thread, tl_open_span *frame, tl_form form,
                              uint32_t mode)
{
    TL_SET(frame->mode, mode);
    uint64_t offset = tl_frame_charge(thread, frame, form, TL_TIMED);
    TL_SET(frame->start, tl_timer_time(thread) + offset);
}

/* Publishes the frame, and clears TL_BUSY. */
TL_INLINE bool tl_entered(tl_span_thread *thread, tl_open_span *frame)
{
    TL_RELEASE(thread->top, frame); /* pairs with collect.c */
    tl_set_quick(&thread->quick, thread->idle);
    return true;
}

TL_INLINE bool tl_not_entered(tl_span_thread *thread)
{
    tl_set_quick(&thread->quick, thread->idle);
    return false;
}

/* False if the general path must do it. Unless it is `thorough`, it calls no function, and so gives
 * up on a child that is not in its first slot, and on a call that sampling picks. */
TL_INLINE bool tl_quick_enter(tl_span_thread *thread, uint32_t name, tl_place place, bool thorough)
{
    tl_set_quick(&thread->quick, TL_BUSY);
    tl_open_span *parent = TL_OWN(thread->top), *frame = parent + 1;
    const tl_node *cursor = parent->cursor;
    const tl_child_entry *child =
        thorough ? tl_child_slot(cursor, name) : &cursor->children[name & cursor->mask];
    if (TL_UNLIKELY(child->direct != name + 1) || TL_UNLIKELY(parent >= thread->reached) ||
        !tl_frame_encloses(thread, parent, place))
        return tl_not_entered(thread);
    tl_node *node = child->node;
    if (!node->countdown) { /* nothing is sampled */
        tl_frame_fill(frame, node, place, place.form == TL_SCOPED);
        tl_frame_start(thread, frame, place.form, TL_QUICK_FRAME | 1);
        return tl_entered(thread, frame);
    }
    /* Under a skipped parent, whose weight is 0, the call is skipped and its countdown stands
     * still. Under a parent of weight 1, it is skipped unless the countdown reaches 0. */
    uint32_t weight = TL_OWN(parent->mode), countdown = node->countdown - weight;
    if (TL_LIKELY(weight <= 1) && TL_LIKELY(countdown)) {
        node->countdown = countdown;
        tl_frame_fill(frame, node, place, place.form == TL_SCOPED);
        tl_frame_skip(thread, frame, place.form);
        return tl_entered(thread, frame);
    }
    if (!thorough || !thread->times_samples_quickly)
        return tl_not_entered(thread);
    tl_frame_fill(frame, node, place, place.form == TL_SCOPED);
    TL_BUMP(node->measured, 1);
    tl_frame_start(thread, frame, place.form, weight == 1 ? tl_sample_draw(thread, node) : weight);
    return tl_entered(thread, frame);
}

/* Records a call that was sampled, needs memory, or is the fastest or among the slowest. It clears
 * TL_BUSY. */
void tl_leave_rarely(tl_span_thread *thread, const tl_open_span *frame, uint64_t now);

/* This clears TL_BUSY too. */
TL_INLINE void tl_leave_timed(tl_span_thread *thread, tl_open_span *frame)
{
    tl_node *node = frame->cursor;
    tl_stat *stat = &node->stats[0];
    TL_SET(thread->top, frame - 1);
    int64_t pending = TL_OWN(node->pending);
    if ((TL_LIKELY(tl_is_in_first_octave(pending)) || pending != TL_NO_VALUE) &&
        TL_UNLIKELY(!tl_stat_spread(stat, pending, 1))) {
        tl_leave_rarely(thread, frame, tl_timer_time(thread));
        return;
    }
    uint64_t now = tl_timer_time(thread);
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
    tl_set_quick(&thread->quick, thread->idle);
}

TL_INLINE bool tl_quick_leave(uintptr_t marker)
{
    tl_span_thread *thread = tl_quick_thread();
    if (TL_UNLIKELY(!thread))
        return false;
    tl_set_quick(&thread->quick, TL_BUSY);
    tl_open_span *frame = TL_OWN(thread->top);
    uint32_t mode = TL_OWN(frame->mode);
    if (TL_LIKELY(frame->marker == marker)) {
        if (TL_LIKELY(!mode)) {
            TL_SET(thread->top, frame - 1);
            tl_set_quick(&thread->quick, thread->idle);
            return true;
        }
        if (TL_LIKELY(mode & TL_QUICK_FRAME)) {
            tl_leave_timed(thread, frame);
            return true;
        }
        if (thread->times_samples_quickly && frame != thread->base &&
            tl_frame_is_outermost(frame)) {
            TL_SET(thread->top, frame - 1);
            tl_leave_rarely(thread, frame, tl_timer_time(thread));
            return true;
        }
    }
    tl_set_quick(&thread->quick, thread->idle);
    return false;
}

/* Gives a name's number, or 0 to ignore the span. */
typedef uint32_t tl_name_finder(tl_span_thread *thread, const void *key);

/* Entering returns the span's marker, or 0 if it took no frame. A named span's is made here. */
uintptr_t tl_general_enter(tl_name_finder *find_name, const void *key, tl_place place);
void tl_general_leave(uintptr_t marker, tl_form form);

/* Formats a note on a stack of ours, since vsnprintf takes several KiB, and hides the cost. */
typedef struct tl_note_text {
    char text[88]; /* more than any note keeps, so that it can be cut between two characters */
} tl_note_text;
tl_note_text tl_note_format(const char *format, va_list args) TL_PRINTF(1, 0);

/* The caller's stack pointer, or just below it. */
#ifdef __clang__
#define TL_CALLER_STACK() ((const uintptr_t *)__builtin_frame_address(0))
#else
#define TL_CALLER_STACK() ((const uintptr_t *)__builtin_dwarf_cfa())
#endif

#endif
