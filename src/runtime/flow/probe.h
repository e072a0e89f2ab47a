/* What every probe starts and ends with. A thread's probes keep their state with its spans', and so
 * share their resets, their guard against signal handlers, and the clean-up at its end. */
#ifndef TL_RUNTIME_FLOW_PROBE_H
#define TL_RUNTIME_FLOW_PROBE_H

#include "runtime/flow/notes.h"
#include "runtime/flow/topic.h"
#include "runtime/span/enter.h"
#include "runtime/span/readings.h"
#include "runtime/span/timeline.h"

typedef struct tl_flow_thread {
    uint64_t cost; /* of reading the timer, in fine nanoseconds: the least that a probe takes */
    tl_share *_Atomic first, *first_queue;
    tl_share *shares[TL_MOST_TOPICS];
} tl_flow_thread;

/* Joins the span profiler's resets, forks and reports. The first probe calls it, so a static
 * program that has none links none of this code. Later calls do nothing. */
void tl_flow_register(void);

/* The calling thread's state, marked busy, if it may take the quick path. */
TL_INLINE tl_span_thread *tl_probe_quick(void)
{
    tl_span_thread *thread = tl_quick_thread();
    if (TL_UNLIKELY(!thread) || TL_UNLIKELY(!thread->flow))
        return NULL;
    tl_set_quick(&thread->quick, TL_BUSY);
    return thread;
}

TL_INLINE void tl_probe_quick_end(tl_span_thread *thread)
{
    TL_BUMP(thread->hidden, thread->flow->cost);
    tl_set_quick(&thread->quick, thread->idle);
}

/* The general path: the calling thread's state, made if need be, and marked busy. It is NULL while
 * nothing is recorded, and in the middle of our own work. */
tl_span_thread *tl_probe_begin(void);

/* The same even while spans are stopped, for a thread that has recorded before. */
tl_span_thread *tl_probe_continue(void);

/* Ends what either of those began. It ignores NULL. */
void tl_probe_end(tl_span_thread *thread);

tl_share *tl_share_make(tl_span_thread *thread, const tl_topic *topic);

/* The thread's share of a topic's figures; NULL if `thread` is, or when memory is out. */
TL_INLINE tl_share *tl_share_of(tl_span_thread *thread, const tl_topic *topic)
{
    tl_share *share = thread ? thread->flow->shares[topic->index] : NULL;
    return TL_LIKELY(share) || !thread ? share : tl_share_make(thread, topic);
}

TL_INLINE void tl_count(tl_span_thread *thread, const tl_topic *topic, int which, uint64_t more)
{
    tl_share *share = tl_share_of(thread, topic);
    if (TL_LIKELY(share))
        TL_BUMP(share->counts[which], more);
}

TL_INLINE uint64_t tl_ticks(const tl_span_thread *thread)
{
    return tl_clock_ticks(thread ? thread->clock : tl_clock_get());
}

/* From one reading of the clock to another; never below 0, though processors' timers may differ. */
TL_INLINE int64_t tl_ns_between(uint64_t scale, uint64_t since, uint64_t until)
{
    int64_t ticks = (int64_t)(until - since);
    return (int64_t)((tl_fine_time((uint64_t)TL_MAX(ticks, 0), scale) + TL_FINE / 2) / TL_FINE);
}

TL_INLINE int64_t tl_between(const tl_span_thread *thread, uint64_t since, uint64_t until)
{
    return tl_ns_between(thread->scale, since, until);
}

/* What one reading of the clock takes, in fine nanoseconds. */
uint64_t tl_timer_cost(const tl_clock *clock, uint64_t scale);

/* The slow case is a new extreme, or an octave that has no memory yet. */
TL_INLINE void tl_add_duration(tl_span_thread *thread, tl_stat *stat, int64_t time)
{
    if (TL_LIKELY(time >= TL_OWN(stat->min)) && TL_LIKELY(time <= TL_OWN(stat->max)) &&
        TL_LIKELY(tl_stat_spread(stat, time, 1)))
        TL_BUMP(stat->sum, time);
    else
        tl_stat_add(thread, stat, time, 1);
}

/* Records a wait that has just ended, in the open spans and on the timeline. `name` is the lock's
 * or the queue's, by its number among the spans' names. */
void tl_probe_waited(tl_span_thread *thread, tl_wait_kind kind, uint32_t name, uint64_t since,
                     uint64_t until);

#endif
