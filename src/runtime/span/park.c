#include "runtime/span/park.h"

#include "runtime/span/readings.h"
#include "runtime/span/setup.h"
#include "runtime/span/stack.h"
#include "runtime/span/timeline.h"
#include <string.h>

/* Adds a parked span's figures to its node, or with a `sign` of -1, takes them back. The thread
 * that takes them back may be another, which leaves each with just what it ran. */
static void show(const tl_span_thread *thread, const tl_open_span *frame, const tl_parked *parked,
                 int64_t sign)
{
    tl_node *node = TL_GET(frame->node);
    TL_ADD(node->suspended, sign);
    TL_SET(node->has_slices, true);
    for (unsigned c = 0; parked->weight && c < thread->columns; c++) {
        const tl_parked_figure *figure = &parked->figures[c];
        if (figure->whole == TL_NO_VALUE || thread->setup->column[c].peak)
            continue;
        TL_ADD(node->stats[c].self, sign * figure->self);
        if (tl_frame_is_outermost(frame))
            TL_ADD(node->stats[c].unfinished, sign * figure->whole);
    }
}

static void leave_out_inner(const tl_span_thread *thread, const tl_parked *inner, tl_parked *out)
{
    for (unsigned c = 0; c < thread->columns; c++) {
        tl_parked_figure *figure = &out->figures[c];
        if (figure->whole == TL_NO_VALUE || thread->setup->column[c].peak)
            continue;
        int64_t open = inner && inner->weight ? TL_MAX(inner->figures[c].whole, 0) : 0;
        figure->whole = TL_MAX(figure->whole, figure->children + open);
        figure->self = figure->whole - figure->children - open;
    }
}

static void find_time_off_cpu(const tl_setup *setup, tl_parked_figure *figures)
{
    const tl_parked_figure *cpu = &figures[setup->on_cpu];
    if (!setup->off_cpu || cpu->whole == TL_NO_VALUE)
        return;
    figures[setup->off_cpu].whole = TL_MAX(figures[0].whole - cpu->whole, 0);
    figures[setup->off_cpu].self = TL_MAX(figures[0].self - cpu->self, 0);
}

static void read_figures(tl_span_thread *thread, const tl_open_span *frame, tl_parked *out)
{
    uint64_t now = tl_thread_time(thread);
    out->figures[0] =
        (tl_parked_figure){tl_frame_elapsed(thread, frame, now), TL_GET(frame->children), 0};
    if (thread->meter)
        tl_readings_end(thread, frame);
    for (unsigned c = 1; c < thread->columns; c++)
        out->figures[c] = tl_readings_park(thread, frame, c);
    tl_timeline_add_span(thread, frame, now, true);
}

void tl_park(tl_span_thread *thread, const tl_parked *inner, tl_parked *out)
{
    tl_open_span *frame = TL_GET(thread->top);
    tl_node *node = TL_GET(frame->node);
    out->marker = frame->marker;
    out->name = node->name;
    out->weight = tl_weight(frame);
    if (out->weight) {
        read_figures(thread, frame, out);
        leave_out_inner(thread, inner, out);
        find_time_off_cpu(thread->setup, out->figures);
    }
    TL_SET(thread->top, frame - 1);
    show(thread, frame, out, 1);
    if (out->weight && tl_frame_is_outermost(frame)) {
        tl_calls_take(node, thread->scratch_call);
        memcpy(out->call, thread->scratch_call, sizeof out->call);
    } else {
        memset(out->call, 0, sizeof out->call);
    }
}

bool tl_unpark(tl_span_thread *thread, const tl_parked *parked, bool stale)
{
    if (!tl_stack_reopen(thread, parked->name, parked->marker, stale ? 1 : parked->weight))
        return false;
    if (stale)
        return true;
    tl_open_span *frame = TL_GET(thread->top);
    tl_node *node = TL_GET(frame->node);
    TL_SUBTRACT(node->calls, 1); /* it was counted when it began */
    TL_SUBTRACT(node->recursive, !tl_frame_is_outermost(frame));
    show(thread, frame, parked, -1);
    if (!parked->weight)
        return true;
    TL_SUBTRACT(node->measured, thread->period > 1);
    TL_SUBTRACT(frame->start, (uint64_t)parked->figures[0].whole * TL_FINE);
    TL_SET(frame->children, parked->figures[0].children);
    for (unsigned c = 1; c < thread->columns; c++)
        tl_readings_unpark(thread, frame, c, &parked->figures[c]);
    memcpy(thread->scratch_call, parked->call, sizeof parked->call);
    tl_calls_give(thread, node, thread->scratch_call, parked->weight);
    return true;
}
