#include "runtime/span/record.h"

#include "runtime/span/calls.h"
#include "runtime/span/readings.h"
#include "runtime/span/setup.h"

static void spread(tl_span_thread *thread, tl_stat *stat, int64_t value, uint32_t weight)
{
    if (TL_LIKELY(tl_stat_spread(stat, value, weight)))
        return;
    _Atomic uint64_t *octave = tl_thread_alloc(thread, TL_OCTAVE_BUCKETS, sizeof *octave);
    /* Pairs with the acquire in collect.c. */
    TL_RELEASE(stat->octaves[tl_bucket_of((uint64_t)value) / TL_OCTAVE_BUCKETS], octave);
    tl_stat_spread(stat, value, weight);
}

void tl_stat_add(tl_span_thread *thread, tl_stat *stat, int64_t value, uint32_t weight)
{
    TL_ADD(stat->sum, value * weight);
    if (value < TL_GET(stat->min))
        TL_SET(stat->min, value);
    if (value > TL_GET(stat->max))
        TL_SET(stat->max, value);
    spread(thread, stat, value, weight);
}

static void combine(_Atomic int64_t *figure, int64_t value, uint32_t weight, bool peak)
{
    int64_t old = TL_GET(*figure);
    TL_SET(*figure, peak ? TL_MAX(old, value) : old + value * weight);
}

TL_INLINE void record_column(tl_span_thread *thread, const tl_open_span *frame, unsigned column,
                             const tl_reading *reading, bool finished)
{
    tl_stat *stat = &TL_GET(frame->node)->stats[column];
    uint32_t weight = tl_weight(frame);
    bool peak = column && thread->setup->column[column].peak;
    if (reading->value == TL_NO_VALUE) {
        TL_ADD(stat->lost, tl_frame_is_outermost(frame) ? weight : 0);
        TL_RELEASE(stat->why, reading->why); /* pairs with collect.c */
        return;
    }
    combine(&stat->self, reading->self, weight, peak);
    /* A sampled tree stands for others, some in other calls of the parent. */
    if (weight != tl_weight(frame - 1) && !peak)
        TL_ADD(TL_GET(frame[-1].node)->stats[column].self, -reading->value * weight);
    if (!tl_frame_is_outermost(frame))
        return;
    if (reading->coverage < 1)
        TL_ADD(stat->uncounted, (1 - reading->coverage) * weight);
    if (finished)
        tl_stat_add(thread, stat, reading->value, weight);
    else
        combine(&stat->unfinished, reading->value, weight, peak);
}

static tl_reading time_off_cpu(tl_reading cpu, int64_t time, int64_t self)
{
    if (cpu.value == TL_NO_VALUE)
        return cpu;
    int64_t whole = TL_MAX(time - cpu.value, 0);
    return (tl_reading){whole, TL_MIN(TL_MAX(self - cpu.self, 0), whole), cpu.coverage, NULL};
}

/* All are fetched before any is recorded, since growing a histogram reads the meter again. */
TL_NOINLINE static void record_metered(tl_span_thread *thread, const tl_open_span *frame,
                                       int64_t time, bool finished)
{
    tl_node *node = TL_GET(frame->node);
    tl_reading *readings = thread->readings;
    unsigned columns = thread->columns;
    tl_readings_end(thread, frame);
    for (unsigned c = 1; c < columns; c++)
        readings[c] = tl_readings_get(thread, frame, c);
    if (thread->setup->off_cpu)
        readings[thread->setup->off_cpu] =
            time_off_cpu(readings[thread->setup->on_cpu], time, time - TL_GET(frame->children));
    for (unsigned c = 1; c < columns; c++) {
        record_column(thread, frame, c, &readings[c], finished);
        if (tl_frame_is_outermost(frame))
            TL_RELEASE(node->stats[c].latest[TL_GET(node->closed) % TL_RING], readings[c].value);
    }
}

void tl_record(tl_span_thread *thread, const tl_open_span *frame, uint64_t now, bool finished)
{
    tl_node *node = TL_GET(frame->node);
    tl_open_span *parent = TL_GET(thread->top);
    int64_t time = tl_frame_elapsed(thread, frame, now);
    int64_t pending = TL_GET(node->pending);
    if (pending != TL_NO_VALUE) {
        TL_SET(node->pending, TL_NO_VALUE);
        spread(thread, &node->stats[0], pending, 1);
    }
    if (thread->meter)
        record_metered(thread, frame, time, finished);
    record_column(thread, frame, 0, &(tl_reading){time, time - TL_GET(frame->children), 1, NULL},
                  finished);
    uint32_t weight = tl_weight(frame);
    bool was_sampled_apart = weight != tl_weight(parent);
    if (!was_sampled_apart)
        TL_ADD(parent->children, time);
    if (!tl_frame_is_outermost(frame))
        return;
    tl_node_close(node, finished ? time : TL_NO_VALUE, was_sampled_apart ? time * weight : time,
                  now);
    if (finished && time > node->slow_above)
        tl_calls_keep_latest(thread, node);
}
