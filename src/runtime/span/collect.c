#include "runtime/span/collect.h"

#include "core/run/merge/spans.h"
#include "runtime/span/calls.h"
#include "runtime/span/names.h"
#include "runtime/span/record.h"
#include "runtime/span/sample.h"
#include "runtime/span/setup.h"
#include <math.h>

static const char unsampled[] = "none of its calls was sampled; lower TALLY_SAMPLE";
static const char still_open[] = "it was still open, and only time can be read from outside";

tl_spread tl_stat_read(tl_arena *arena, const tl_stat *stat, const _Atomic int64_t *pending,
                       tl_histogram *histogram)
{
    for (unsigned octave = 0; octave < TL_OCTAVES; octave++)
        tl_octave_read(arena, histogram, octave, TL_ACQUIRE(stat->octaves[octave]));
    int64_t last = pending ? TL_GET(*pending) : TL_NO_VALUE;
    if (last != TL_NO_VALUE)
        tl_histogram_add(arena, histogram, tl_bucket_of((uint64_t)last), 1);
    double squares = TL_GET(stat->squares) + tl_first_octave_squares(histogram);
    if (last >= TL_OCTAVE_BUCKETS)
        squares += (double)last * (double)last;
    return tl_spread_of(tl_histogram_count(histogram), (double)TL_GET(stat->sum), squares,
                        (double)TL_GET(stat->min), (double)TL_GET(stat->max));
}

/* Calls that gave no figure are taken to be like those that did. */
static void allow_for_losses(const tl_stat *stat, tl_span_metric *metric, double counted)
{
    double lost = (double)TL_GET(stat->lost), uncounted = TL_GET(stat->uncounted);
    if (lost > 0 || uncounted > 0)
        metric->coverage = (counted - uncounted) / (counted + lost);
    double scale = NAN;
    if (counted > 0)
        scale = metric->peak ? 1 : (counted + lost) / counted;
    metric->total *= scale;
    metric->self *= scale;
    if (counted <= 0)
        metric->missing = lost > 0 ? TL_ACQUIRE(stat->why) : still_open;
}

static void read_stat(tl_arena *arena, const tl_node *node, const tl_stat *stat,
                      tl_span_metric *metric)
{
    metric->spread =
        tl_stat_read(arena, stat, stat == node->stats ? &node->pending : NULL, &metric->histogram);
    int64_t unfinished = TL_GET(stat->unfinished), max = TL_GET(stat->max);
    metric->total =
        (double)(metric->peak ? TL_MAX(max, unfinished) : TL_GET(stat->sum) + unfinished);
    metric->self = (double)TL_GET(stat->self);
    uint64_t abandoned = TL_GET(stat->lost) ? 0 : TL_GET(node->unfinished);
    uint64_t counted = metric->spread.count + abandoned;
    if (!counted && !TL_GET(stat->lost) && TL_GET(node->has_slices))
        counted = 1;
    allow_for_losses(stat, metric, (double)counted);
}

static tl_span_metric *add_metric(tl_arena *arena, tl_run_span *span, const char *name)
{
    tl_span_metric *metric = tl_shape_push(&tl_span_metric_shape, arena, &span->metrics);
    if (metric)
        metric->name = name;
    return metric;
}

static void read_metrics(tl_arena *arena, const tl_setup *setup, const tl_node *node,
                         tl_run_span *span)
{
    for (unsigned c = 0; c < setup->columns; c++) {
        tl_span_metric *metric = add_metric(arena, span, setup->column[c].name);
        if (!metric)
            return;
        metric->peak = setup->column[c].peak;
        if (span->estimated && !span->measured)
            metric->missing = unsampled;
        else
            read_stat(arena, node, &node->stats[c], metric);
    }
    const tl_metric *all = setup->metrics.at;
    for (const tl_metric *other = all; other < all + setup->metrics.shown; other++) {
        bool is_ratio = other->source == TL_FROM_RATIO;
        tl_span_metric *metric =
            is_ratio || !other->active ? add_metric(arena, span, other->name) : NULL;
        if (metric && is_ratio) {
            metric->numerator = all[other->numerator].name;
            metric->denominator = all[other->denominator].name;
        }
    }
}

static void add_call(tl_arena *arena, const tl_span_thread *thread, const tl_span_call *from,
                     uint64_t start, tl_run_calls *calls)
{
    tl_run_call call = {.thread = (uint64_t)thread->id,
                        .ended = tl_ns_after(start, from->ended),
                        .note = from->note[0] ? tl_arena_copy(arena, from->note) : NULL,
                        .self = (double)from->self};
    for (unsigned c = 0; c < thread->columns; c++)
        TL_APPEND(arena, &call.metrics,
                  {thread->setup->column[c].name,
                   from->values[c] == TL_NO_VALUE ? NAN : (double)from->values[c]});
    for (size_t i = 0; i < TL_CALL_CHILDREN && from->children[i].name; i++)
        TL_APPEND(arena, &call.children,
                  {tl_name_text((uint32_t)from->children[i].name), (double)from->children[i].time});
    for (tl_wait_kind kind = 0; kind < TL_WAIT_KINDS; kind++)
        if (from->waits.time[kind])
            TL_APPEND(arena, &call.metrics, {tl_wait_metric(kind), (double)from->waits.time[kind]});
    call.waited_for = from->waits.longest ? tl_name_text((uint32_t)from->waits.name) : NULL;
    TL_APPEND(arena, calls, call);
}

static void read_calls(tl_arena *arena, const tl_span_thread *thread, const tl_node *node,
                       uint64_t start, tl_run_span *span)
{
    tl_span_call calls[TL_KEPT_CALLS];
    if (tl_calls_slowest(node, thread->columns, calls))
        for (unsigned i = 0; i < TL_KEPT_CALLS; i++)
            if (calls[i].ended)
                add_call(arena, thread, &calls[i], start, &span->slowest);
    for (unsigned age = 0; age < TL_KEPT_CALLS; age++)
        if (tl_calls_latest(node, thread->columns, age, calls))
            add_call(arena, thread, calls, start, &span->latest);
}

static void add_open_time(tl_run_span *span, const tl_node *node, double total, double self)
{
    tl_span_metric *time = &span->metrics.items[0];
    bool first = isnan(time->total);
    time->total = total + (first ? 0 : time->total);
    time->self = self + (first ? (double)TL_GET(node->stats[0].self) : time->self);
    time->missing = NULL;
}

static bool is_outermost(const tl_span_thread *thread, const tl_open_span *frame,
                         const tl_node *node)
{
    while (!tl_frame_is_floor(thread, --frame))
        if (TL_GET(frame->node) == node)
            return false;
    return true;
}

/* Innermost first, so that each span's self time can leave out the child that is open. */
static void add_open_spans(const tl_span_thread *thread, tl_run_spans *spans)
{
    uint64_t now = tl_thread_time(thread);
    double inner = 0;
    for (const tl_open_span *frame = TL_ACQUIRE(thread->top); frame > thread->base; frame--) {
        const tl_node *node = TL_ACQUIRE(frame->node);
        if (node == thread->root) { /* the spans below a task are not charged for it */
            now -= (uint64_t)tl_elapsed(TL_GET(thread->hidden) + TL_GET(frame->start), now, 0) *
                   TL_FINE;
            inner = 0;
            continue;
        }
        if (!spans->items || node->index > spans->count)
            continue; /* it is newer than our walk of the tree */
        tl_run_span *span = &spans->items[node->index - 1];
        span->unfinished++;
        /* A sampled call that is still open stands only for itself. */
        if (!tl_weight(frame))
            continue;
        double children = (double)TL_GET(frame->children) + inner;
        inner = TL_MAX((double)tl_frame_elapsed(thread, frame, now), children);
        add_open_time(span, node, is_outermost(thread, frame, node) ? inner : 0, inner - children);
    }
}

tl_run_spans tl_collect(tl_arena *arena, const tl_span_thread *thread, uint64_t start)
{
    tl_run_spans spans = {0};
    for (const tl_node *node = thread->root; (node = TL_ACQUIRE(node->next));) {
        tl_run_span span = {.name = tl_name_text(node->name),
                            .parent = (int64_t)node->parent->index - 1,
                            .measured = TL_GET(node->measured),
                            .recursive = TL_GET(node->recursive),
                            .unfinished = TL_GET(node->unfinished),
                            .suspended = TL_GET(node->suspended)};
        span.calls = (double)TL_GET(node->calls);
        span.estimated = thread->period > 1 && (double)span.measured < span.calls;
        read_metrics(arena, thread->setup, node, &span);
        read_calls(arena, thread, node, start, &span);
        TL_APPEND(arena, &spans, span);
    }
    if (arena->failed)
        return (tl_run_spans){0};
    add_open_spans(thread, &spans);
    if (thread->period > 1)
        tl_sample_fit(arena, &spans);
    const tl_node *node = thread->root;
    TL_EACH(span, &spans)
        tl_waits_read(arena, node = TL_ACQUIRE(node->next), span);
    tl_spans_settle(&spans);
    return spans;
}
