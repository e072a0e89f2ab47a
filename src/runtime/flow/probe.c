#include "runtime/flow/probe.h"

#include "core/base/format.h"
#include "runtime/flow/collect.h"
#include "runtime/span/lock.h"
#include "runtime/span/readings.h"
#include "runtime/span/thread.h"
#include "runtime/span/waits.h"

static uint64_t timer_cost(const tl_span_thread *thread)
{
    enum { BATCHES = 8, READS = 16 };
    uint64_t least = UINT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start = tl_ticks(thread), end = start;
        for (int i = 0; i < READS; i++)
            end = tl_ticks(thread);
        least = TL_MIN(least, end - start);
    }
    return tl_fine_time(least, thread->scale) / READS;
}

static tl_span_thread *with_flow(tl_span_thread *thread)
{
    if (!thread || TL_LIKELY(thread->flow))
        return thread;
    tl_extension = &tl_flow_extension;
    tl_own_work_begin(thread);
    tl_flow_thread *flow = tl_arena_alloc(&thread->arena, 1, sizeof *flow);
    if (flow) {
        flow->cost = timer_cost(thread);
        __atomic_store_n(&thread->flow, flow, __ATOMIC_RELEASE); /* pairs with collect.c */
    }
    tl_own_work_end(thread);
    if (flow)
        return thread;
    tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    tl_thread_release(thread);
    return NULL;
}

static bool may_start(void)
{
    return TL_GET(tl_span_gate) & 1 && !TL_MINE(tl_thread_has_ended);
}

tl_span_thread *tl_probe_begin(void)
{
    return may_start() && !TL_MINE(tl_own_calls) ? with_flow(tl_thread_claim(true)) : NULL;
}

tl_span_thread *tl_probe_continue(void)
{
    return TL_MINE(tl_own_calls) ? NULL : with_flow(tl_thread_claim(may_start()));
}

void tl_probe_end(tl_span_thread *thread)
{
    if (!thread)
        return;
    TL_ADD(thread->hidden, thread->flow->cost);
    tl_thread_release(thread);
}

tl_topic *tl_probe_topic(tl_span_thread *thread, tl_topic_kind kind, const char *name, size_t size,
                         void (*fill)(tl_topic *topic, const void *ctx), const void *ctx)
{
    tl_topic *topic = tl_topic_find(kind, name);
    if (TL_LIKELY(topic))
        return topic;
    tl_extension = &tl_flow_extension;
    tl_own_work_begin(thread);
    topic = tl_topic_get(kind, name, size, fill, ctx);
    tl_own_work_end(thread);
    return topic;
}

tl_formatted tl_probe_format(const char *format, va_list args)
{
    TL_KEEP_ERRNO;
    tl_formatted out = {""};
    tl_span_thread *thread = tl_thread_claim(false);
    tl_own_work_begin(thread);
    if (format)
        tl_vformat(out.text, sizeof out.text, format, args);
    tl_own_work_end(thread);
    if (thread)
        tl_thread_release(thread);
    return out;
}

tl_share *tl_share_make(tl_span_thread *thread, const tl_topic *topic)
{
    tl_flow_thread *flow = thread->flow;
    tl_own_work_begin(thread);
    tl_share *share = flow->shares[topic->index] = tl_thread_alloc(thread, 1, sizeof *share);
    if (share) {
        share->topic = topic;
        share->next = TL_GET(flow->first);
        if (topic->kind == TL_QUEUES) {
            share->next_queue = flow->first_queue;
            flow->first_queue = share;
        }
        for (int i = 0; i < TL_SHARE_DURATIONS; i++)
            share->durations[i].min = INT64_MAX;
        TL_RELEASE(flow->first, share); /* pairs with collect.c */
    }
    tl_own_work_end(thread);
    return share;
}

void tl_probe_waited(tl_span_thread *thread, tl_share *share, int which, uint64_t since,
                     uint64_t until)
{
    bool for_lock = share->topic->kind == TL_LOCKS;
    int64_t time = tl_between(thread, since, until);
    tl_stat_add(thread, &share->durations[which], time, 1);
    tl_waits_charge(thread, for_lock ? TL_LOCK_WAIT : TL_QUEUE_WAIT, share->topic->name, time);
    tl_timeline_add(thread, (tl_happening){.start = tl_fine_time(since, thread->scale),
                                           .end = tl_fine_time(until, thread->scale),
                                           .name = share->topic->name,
                                           .kind = for_lock ? TL_LOCK_EVENT : TL_QUEUE_EVENT});
}
