#include "core/run/per_step.h"

#include "core/run/merge/spans.h"

/* Noise can make the short run's figure the greater. */
static double less(double value, double fixed)
{
    return fixed > value ? 0 : value - fixed;
}

static void subtract_span(tl_run_span *span, const tl_run_span *fixed)
{
    span->calls = less(span->calls, fixed->calls);
    TL_EACH(metric, &span->metrics) {
        if (!metric->peak) {
            metric->total = less(metric->total, tl_span_total(fixed, metric->name));
            metric->self = less(metric->self, tl_span_self(fixed, metric->name));
        }
    }
}

static void subtract(tl_span_merger *merger, const tl_run_spans *fixed)
{
    int64_t *places = tl_arena_alloc(merger->arena, fixed->count, sizeof *places);
    for (size_t i = 0; places && i < fixed->count; i++) {
        const tl_run_span *span = &fixed->items[i];
        int64_t parent = span->parent < 0 ? -1 : places[span->parent];
        places[i] =
            span->parent >= 0 && parent < 0 ? -1 : tl_merger_find(merger, parent, span->name);
        if (places[i] >= 0)
            subtract_span(&merger->spans.items[places[i]], span);
    }
}

/* A span around the whole loop gains no calls, but is kept for its children's sake. */
static void drop_uncalled(tl_arena *arena, tl_run_spans *spans)
{
    int64_t *places = tl_arena_alloc(arena, spans->count, sizeof *places);
    if (!places)
        return;
    for (size_t i = spans->count; i-- > 0;) {
        places[i] |= spans->items[i].calls > 0;
        if (places[i] && spans->items[i].parent >= 0)
            places[spans->items[i].parent] = 1;
    }
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        tl_run_span span = spans->items[i];
        if (!places[i])
            continue;
        span.parent = span.parent < 0 ? -1 : places[span.parent];
        places[i] = (int64_t)kept;
        spans->items[kept++] = span;
    }
    spans->count = kept;
}

static void divide(tl_run_span *span, double steps)
{
    span->calls /= steps;
    TL_EACH(metric, &span->metrics) {
        metric->total /= metric->peak ? 1 : steps;
        metric->self /= metric->peak ? 1 : steps;
        metric->uncounted /= steps;
    }
}

int tl_profile_per_step(tl_arena *arena, const tl_run_profile *long_run,
                        const tl_run_profile *short_run, uint64_t steps, tl_run_profile *out)
{
    if (!steps)
        return -EINVAL;
    tl_span_merger merger = {.arena = arena, .brief = true};
    tl_merger_add(&merger, &long_run->spans);
    if (short_run)
        subtract(&merger, &short_run->spans);
    drop_uncalled(arena, &merger.spans);
    TL_EACH(span, &merger.spans)
        divide(span, (double)steps);
    tl_spans_settle(&merger.spans);
    tl_amounts overhead = {0};
    TL_EACH(cost, &long_run->span_overhead)
        TL_APPEND(arena, &overhead, {tl_arena_copy(arena, cost->name), cost->value});
    out->spans = merger.spans;
    out->span_steps = merger.spans.count ? steps : 0;
    out->span_overhead = merger.spans.count ? overhead : (tl_amounts){0};
    return arena->failed ? -ENOMEM : 0;
}
