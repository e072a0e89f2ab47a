#include "core/run/merge/spans.h"

#include "core/json/copy.h"
#include "core/run/merge/fields.h"
#include "core/run/metric.h"
#include <math.h>
#include <string.h>

int64_t tl_merger_find(const tl_span_merger *merger, int64_t parent, const char *name)
{
    const tl_run_span *span = TL_LOOKUP(&merger->index, &merger->spans, name, (uint64_t)parent);
    return span ? span - merger->spans.items : -1;
}

static tl_run_span *find_or_add(tl_span_merger *merger, int64_t parent, const char *name)
{
    tl_run_span *span = TL_LOOKUP(&merger->index, &merger->spans, name, (uint64_t)parent);
    if (span)
        return span;
    name = tl_arena_copy(merger->arena, name);
    merger->index.arena = merger->arena;
    span = TL_INDEXED(&merger->index, &merger->spans, name, (uint64_t)parent);
    if (span)
        *span = (tl_run_span){.name = name, .parent = parent};
    return span;
}

/* How many of some calls a metric's total leaves out. A metric that is not there leaves out all. */
static double uncounted_of(const tl_span_metric *metric, double calls)
{
    if (!metric || isnan(metric->total))
        return calls;
    return metric->uncounted > 0 ? metric->uncounted : 0;
}

static void set_uncounted(tl_span_metric *metric, double calls)
{
    bool matters = calls > 0 && !isnan(metric->total) && !metric->peak && !metric->numerator &&
                   !tl_is_wait_metric(metric->name);
    metric->uncounted = matters ? calls : NAN;
}

/* A side that went uncounted lowers the coverage; one that sampling passed over does not. */
static double joint_coverage(const tl_span_metric *a, double a_calls, const tl_span_metric *b,
                             double b_calls)
{
    if (isnan(a->coverage) && isnan(b->coverage))
        return NAN;
    return ((isnan(a->coverage) ? 1 : a->coverage) * a_calls +
            (isnan(b->coverage) ? 1 : b->coverage) * b_calls) /
           (a_calls + b_calls);
}

static void add_metric(const tl_span_merger *merger, tl_run_span *span, const tl_span_metric *from,
                       double calls)
{
    tl_arena *arena = merger->arena;
    tl_span_metric *into = TL_FIND(&span->metrics, from->name);
    double uncounted = uncounted_of(into, span->calls) + uncounted_of(from, calls);
    if (into) {
        tl_merge_rule rule = into->peak ? TL_GREATEST : TL_IF_KNOWN;
        into->total = tl_merge_number(rule, into->total, from->total);
        into->self = tl_merge_number(rule, into->self, from->self);
        into->coverage = joint_coverage(into, span->calls, from, calls);
        into->missing = isnan(into->total) ? into->missing : NULL;
        into->p50 = into->p90 = into->p99 = NAN;
        tl_spread_merge(&into->spread, &from->spread);
    } else if ((into = TL_PUSH(arena, &span->metrics))) {
        *into = *from;
        into->name = tl_arena_copy(arena, from->name);
        into->histogram = (tl_histogram){0};
        tl_shape_detach(&tl_span_metric_shape, into, arena, true);
    }
    if (into)
        set_uncounted(into, uncounted);
    if (into && !merger->brief)
        tl_histogram_merge(arena, &into->histogram, &from->histogram);
}

static double duration(const tl_run_call *call)
{
    const tl_amount *time = TL_FIND(&call->metrics, TL_METRIC_TIME);
    return time ? time->value : 0;
}

static double recency(const tl_run_call *call)
{
    return call->ended;
}

static void keep_call(tl_arena *arena, tl_run_calls *kept, const tl_run_call *call,
                      double (*rank)(const tl_run_call *))
{
    size_t at = 0;
    while (at < kept->count && rank(&kept->items[at]) >= rank(call))
        at++;
    if (at == TL_KEPT_CALLS || (kept->count < TL_KEPT_CALLS && !TL_PUSH(arena, kept)))
        return;
    tl_run_call *place = kept->items + at;
    memmove(place + 1, place, (kept->count - 1 - at) * sizeof *place);
    *place = *call;
    tl_shape_detach(&tl_call_shape, place, arena, true);
}

static void add_span(const tl_span_merger *merger, tl_run_span *into, const tl_run_span *from)
{
    TL_EACH(metric, &from->metrics)
        add_metric(merger, into, metric, from->calls);
    for (size_t i = 0; into->metrics.count > from->metrics.count && i < into->metrics.count; i++) {
        tl_span_metric *metric = &into->metrics.items[i];
        if (!TL_FIND(&from->metrics, metric->name))
            set_uncounted(metric, uncounted_of(metric, into->calls) + from->calls);
    }
    into->calls += from->calls;
    into->recursive += from->recursive;
    into->unfinished += from->unfinished;
    into->suspended += from->suspended;
    into->measured += from->measured;
    into->estimated |= from->estimated;
    if (merger->brief)
        return;
    TL_EACH(call, &from->slowest)
        keep_call(merger->arena, &into->slowest, call, duration);
    TL_EACH(call, &from->latest)
        keep_call(merger->arena, &into->latest, call, recency);
}

void tl_merger_add(tl_span_merger *merger, const tl_run_spans *spans)
{
    int64_t *places = tl_arena_alloc(merger->arena, spans->count, sizeof *places);
    for (size_t i = 0; places && i < spans->count; i++) {
        const tl_run_span *from = &spans->items[i];
        int64_t parent = merger->flat || from->parent < 0 ? -1 : places[from->parent];
        tl_run_span *into = find_or_add(merger, parent, from->name);
        if (!into)
            return;
        places[i] = into - merger->spans.items;
        add_span(merger, into, from);
    }
}

static double quotient(double top, double bottom)
{
    return bottom > 0 ? top / bottom : NAN;
}

static void settle(const tl_run_span *span, tl_span_metric *metric)
{
    const char *top = metric->numerator, *bottom = metric->denominator;
    if (top && bottom) {
        metric->total = quotient(tl_span_total(span, top), tl_span_total(span, bottom));
        metric->self = quotient(tl_span_self(span, top), tl_span_self(span, bottom));
        if (!isnan(metric->total) && uncounted_of(TL_FIND(&span->metrics, top), 0) !=
                                         uncounted_of(TL_FIND(&span->metrics, bottom), 0)) {
            metric->total = metric->self = NAN;
            metric->missing = TL_LOPSIDED_RATIO;
        }
    }
    metric->p50 = tl_span_quantile(metric, 0.5);
    metric->p90 = tl_span_quantile(metric, 0.9);
    metric->p99 = tl_span_quantile(metric, 0.99);
}

void tl_spans_settle(tl_run_spans *spans)
{
    TL_EACH(span, spans)
        TL_EACH(metric, &span->metrics)
            settle(span, metric);
}

tl_run_spans tl_spans_by_name(tl_arena *arena, const tl_run_spans *spans)
{
    tl_span_merger merger = {.arena = arena, .flat = true};
    tl_merger_add(&merger, spans);
    tl_spans_settle(&merger.spans);
    return merger.spans;
}

bool tl_is_wait_metric(const char *name)
{
    return !strcmp(name, tl_wait_metric(TL_LOCK_WAIT)) ||
           !strcmp(name, tl_wait_metric(TL_QUEUE_WAIT));
}

double tl_span_per_call(const tl_run_span *span, const char *metric)
{
    const tl_span_metric *found = TL_FIND(&span->metrics, metric);
    if (!found || found->peak || found->numerator)
        return found ? found->total : NAN;
    return quotient(found->total, span->calls - uncounted_of(found, 0));
}
