#include "runtime/flow/probe.h"

#include "runtime/process/lock.h"
#include "runtime/span/thread.h"
#include "runtime/span/waits.h"

uint64_t tl_timer_cost(const tl_clock *clock, uint64_t scale)
{
    enum { BATCHES = 8, READS = 16 };
    uint64_t least = UINT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start = tl_clock_ticks(clock), end = start;
        for (int i = 0; i < READS; i++)
            end = tl_clock_ticks(clock);
        least = TL_MIN(least, end - start);
    }
    return tl_fine_time(least, scale) / READS;
}

static void make_flow(void *argument)
{
    tl_span_thread *thread = argument;
    tl_flow_thread *flow = tl_arena_alloc(&thread->arena, 1, sizeof *flow);
    if (flow) {
        flow->cost = tl_timer_cost(thread->clock, thread->scale);
        __atomic_store_n(&thread->flow, flow, __ATOMIC_RELEASE); /* pairs with collect.c */
    }
}

static tl_span_thread *with_flow(tl_span_thread *thread)
{
    if (!thread || TL_LIKELY(thread->flow))
        return thread;
    tl_flow_register();
    tl_run_aside(thread, make_flow, thread);
    if (thread->flow)
        return thread;
    tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    tl_thread_release(thread);
    return NULL;
}

static bool may_start(void)
{
    return tl_spans_are_on() && !TL_MINE(tl_thread_has_ended);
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

tl_share *tl_share_make(tl_span_thread *thread, const tl_topic *topic)
{
    tl_flow_thread *flow = thread->flow;
    tl_share *share = tl_thread_alloc(thread, 1, sizeof *share);
    if (!share)
        return NULL;
    share->topic = topic;
    share->next = TL_GET(flow->first);
    if (topic->kind == TL_QUEUES) {
        share->next_queue = flow->first_queue;
        flow->first_queue = share;
    }
    for (int i = 0; i < TL_SHARE_DURATIONS; i++)
        share->durations[i].min = INT64_MAX;
    flow->shares[topic->index] = share;
    TL_RELEASE(flow->first, share); /* pairs with collect.c */
    return share;
}

void tl_probe_waited(tl_span_thread *thread, tl_wait_kind kind, uint32_t name, uint64_t since,
                     uint64_t until)
{
    tl_waits_charge(thread, kind, name, tl_between(thread, since, until));
    tl_timeline_add(thread,
                    (tl_raw_event){.start = tl_fine_time(since, thread->scale),
                                   .end = tl_fine_time(until, thread->scale),
                                   .name = name,
                                   .kind = kind == TL_LOCK_WAIT ? TL_LOCK_EVENT : TL_QUEUE_EVENT});
}
