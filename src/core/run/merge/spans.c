#include "core/run/merge/spans.h"

#include "core/base/strings.h"
#include <math.h>
#include <string.h>

static size_t *slot_of(const tl_span_merger *merger, int64_t parent, const char *name)
{
    uint64_t hash = (uint64_t)parent * UINT64_C(0x9e3779b97f4a7c15);
    hash = tl_hash_bytes(hash, name, strlen(name));
    for (hash ^= hash >> 32;; hash++) {
        size_t *slot = &merger->slots[hash & (merger->slot_count - 1)];
        if (!*slot)
            return slot;
        const tl_run_span *span = &merger->spans.items[*slot - 1];
        if (span->parent == parent && strcmp(span->name, name) == 0)
            return slot;
    }
}

int64_t tl_merger_find(const tl_span_merger *merger, int64_t parent, const char *name)
{
    return merger->slots ? (int64_t)*slot_of(merger, parent, name) - 1 : -1;
}

static bool make_room(tl_span_merger *merger)
{
    if (2 * merger->spans.count < merger->slot_count)
        return true;
    size_t count = TL_MAX(16, 4 * merger->slot_count);
    size_t *slots = tl_arena_alloc(merger->arena, count, sizeof *slots);
    if (!slots)
        return false;
    merger->slots = slots;
    merger->slot_count = count;
    for (size_t i = 0; i < merger->spans.count; i++)
        *slot_of(merger, merger->spans.items[i].parent, merger->spans.items[i].name) = i + 1;
    return true;
}

static tl_run_span *find_or_add(tl_span_merger *merger, int64_t parent, const char *name)
{
    if (!make_room(merger))
        return NULL;
    size_t *slot = slot_of(merger, parent, name);
    if (*slot)
        return &merger->spans.items[*slot - 1];
    tl_run_span *span = TL_PUSH(merger->arena, &merger->spans);
    if (span) {
        *span = (tl_run_span){.name = tl_arena_copy(merger->arena, name), .parent = parent};
        *slot = merger->spans.count;
    }
    return span;
}

static double combine(double a, double b, bool peak)
{
    return isnan(a) ? b : isnan(b) ? a : peak ? TL_MAX(a, b) : a + b;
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
    if (into) {
        into->total = combine(into->total, from->total, into->peak);
        into->self = combine(into->self, from->self, into->peak);
        into->coverage = joint_coverage(into, span->calls, from, calls);
        into->missing = isnan(into->total) ? into->missing : NULL;
        into->p50 = into->p90 = into->p99 = NAN;
        tl_spread_merge(&into->spread, &from->spread);
    } else if ((into = TL_PUSH(arena, &span->metrics))) {
        *into = *from;
        into->name = tl_arena_copy(arena, from->name);
        into->numerator = tl_arena_copy(arena, from->numerator);
        into->denominator = tl_arena_copy(arena, from->denominator);
        into->missing = tl_arena_copy(arena, from->missing);
        into->histogram = (tl_histogram){0};
    }
    if (into && !merger->brief)
        tl_histogram_merge(arena, &into->histogram, &from->histogram);
}

static tl_amounts copy_amounts(tl_arena *arena, const tl_amounts *from)
{
    tl_amounts copy = {0};
    TL_EACH(amount, from)
        TL_APPEND(arena, &copy, {tl_arena_copy(arena, amount->name), amount->value});
    return copy;
}

static double duration(const tl_run_call *call)
{
    return call->metrics.count ? call->metrics.items[0].value : 0;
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
    place->note = tl_arena_copy(arena, call->note);
    place->waited_for = tl_arena_copy(arena, call->waited_for);
    place->metrics = copy_amounts(arena, &call->metrics);
    place->children = copy_amounts(arena, &call->children);
}

static void add_span(const tl_span_merger *merger, tl_run_span *into, const tl_run_span *from)
{
    TL_EACH(metric, &from->metrics)
        add_metric(merger, into, metric, from->calls);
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
    return quotient(found->total, span->calls - (found->uncounted > 0 ? found->uncounted : 0));
}
