#include "runtime/span/waits.h"

#include "runtime/span/collect.h"
#include "runtime/span/readings.h"
#include "runtime/span/record.h"

typedef struct call_waits_slot {
    _Atomic uint64_t call; /* its number, plus one */
    _Atomic int64_t time[TL_WAIT_KINDS], longest;
    _Atomic uint64_t name;
} call_waits_slot;

/* Nothing tells us of a call's end, so it joins the statistics when a later call waits. */
struct tl_node_waits {
    call_waits_slot ring[TL_RING];
    _Atomic uint64_t pending; /* the number of that call, plus one; or 0 */
    _Atomic uint32_t weight;
    _Atomic int64_t total[TL_WAIT_KINDS];
    tl_stat stats[TL_WAIT_KINDS];
};

static tl_node_waits *waits_of(tl_span_thread *thread, tl_node *node)
{
    tl_node_waits *waits = TL_GET(node->waits);
    if (waits || !(waits = tl_thread_alloc(thread, 1, sizeof *waits)))
        return waits;
    for (int kind = 0; kind < TL_WAIT_KINDS; kind++)
        waits->stats[kind].min = INT64_MAX;
    TL_RELEASE(node->waits, waits); /* pairs with the readers below */
    return waits;
}

static void flush(tl_span_thread *thread, tl_node_waits *waits)
{
    uint64_t pending = TL_GET(waits->pending);
    TL_SET(waits->pending, 0);
    for (int kind = 0; pending && kind < TL_WAIT_KINDS; kind++) {
        int64_t time = TL_GET(waits->ring[(pending - 1) % TL_RING].time[kind]);
        if (time)
            tl_stat_add(thread, &waits->stats[kind], time, TL_GET(waits->weight));
    }
}

void tl_waits_give(tl_span_thread *thread, tl_node *node, const tl_call_waits *more,
                   uint32_t weight)
{
    tl_node_waits *waits = more->longest ? waits_of(thread, node) : NULL;
    if (!waits)
        return;
    uint64_t call = TL_GET(node->closed) + 1;
    call_waits_slot *own = &waits->ring[(call - 1) % TL_RING];
    bool fresh = TL_GET(waits->pending) != call;
    if (fresh)
        flush(thread, waits);
    for (int kind = 0; kind < TL_WAIT_KINDS; kind++)
        TL_RELEASE(own->time[kind], more->time[kind] + (fresh ? 0 : TL_GET(own->time[kind])));
    if (fresh || more->longest > TL_GET(own->longest)) {
        TL_RELEASE(own->longest, more->longest);
        TL_RELEASE(own->name, more->name);
    }
    TL_RELEASE(own->call, call);
    TL_SET(waits->weight, weight);
    TL_RELEASE(waits->pending, call);
}

void tl_waits_take(tl_node *node)
{
    tl_node_waits *waits = TL_GET(node->waits);
    uint64_t number = TL_GET(node->closed);
    if (waits && TL_GET(waits->pending) == number + 1) {
        TL_SET(waits->pending, 0);
        TL_RELEASE(waits->ring[number % TL_RING].call, 0);
    }
}

void tl_waits_charge(tl_span_thread *thread, tl_wait_kind kind, uint32_t name, int64_t time)
{
    tl_call_waits wait = {.longest = time, .name = name};
    wait.time[kind] = time;
    const tl_open_span *top = TL_GET(thread->top);
    for (const tl_open_span *frame = top; !tl_frame_is_floor(thread, frame); frame--) {
        tl_node *node = TL_GET(frame->node);
        uint32_t weight = tl_weight(frame);
        tl_node_waits *waits = weight ? waits_of(thread, node) : NULL;
        if (waits && frame == top)
            TL_ADD(waits->stats[kind].self, time * weight);
        if (waits && tl_frame_is_outermost(frame)) {
            TL_ADD(waits->total[kind], time * weight);
            tl_waits_give(thread, node, &wait, weight);
        }
    }
}

tl_call_waits tl_waits_of_call(const tl_node *node, uint64_t number)
{
    const tl_node_waits *waits = TL_ACQUIRE(node->waits);
    const call_waits_slot *own = waits ? &waits->ring[number % TL_RING] : NULL;
    if (!own || TL_ACQUIRE(own->call) != number + 1)
        return (tl_call_waits){0};
    return (tl_call_waits){{TL_ACQUIRE(own->time[0]), TL_ACQUIRE(own->time[1])},
                           TL_ACQUIRE(own->longest),
                           TL_ACQUIRE(own->name)};
}

void tl_waits_read(tl_arena *arena, const tl_node *node, tl_run_span *span)
{
    const tl_node_waits *waits = TL_ACQUIRE(node->waits);
    for (tl_wait_kind kind = 0; waits && kind < TL_WAIT_KINDS; kind++) {
        uint64_t pending = TL_ACQUIRE(waits->pending);
        int64_t last = pending && pending <= TL_GET(node->closed)
                           ? tl_waits_of_call(node, pending - 1).time[kind]
                           : 0;
        /* A task may wait on one thread and end on another. */
        bool any = last || TL_GET(waits->total[kind]) || TL_GET(waits->stats[kind].sum);
        tl_span_metric *metric =
            any ? tl_shape_push(&tl_span_metric_shape, arena, &span->metrics) : NULL;
        if (!metric)
            continue;
        metric->name = tl_wait_metric(kind);
        metric->spread = tl_stat_read(arena, &waits->stats[kind], NULL, &metric->histogram);
        metric->total = (double)TL_GET(waits->total[kind]);
        metric->self = (double)TL_GET(waits->stats[kind].self);
        if (last)
            tl_span_metric_add(arena, metric, (uint64_t)last, TL_GET(waits->weight));
        tl_span_pad_waits(arena, span, kind);
    }
}
