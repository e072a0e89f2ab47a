/* Costs per step do not add up. The workers of a benchmark's runs are pooled instead. */
#include "core/base/index.h"
#include "core/run/merge/combine.h"
#include "core/run/reduce.h"
#include "core/stats/sample.h"
#include <math.h>

typedef struct benchmark_pool {
    TL_LIST(tl_run_benchmark) members;
} benchmark_pool;

/* What the runs of one figure have in common. */
typedef struct pooled {
    bool timed;
    double low, high;
} pooled;

static void add_figure(tl_arena *arena, tl_figure *into, pooled *so_far, const tl_figure *from)
{
    into->why = into->why ? into->why : from->why;
    if (isnan(from->value))
        return;
    bool counted = tl_figure_is(from, TL_REPEATABLE) || tl_figure_is(from, TL_UNSTEADY);
    so_far->timed |= !counted;
    so_far->low = fmin(so_far->low, fmin(from->low, from->value));
    so_far->high = fmax(so_far->high, fmax(from->high, from->value));
    into->best = fmin(into->best, from->best);
    into->coverage = fmin(into->coverage, from->coverage);
    into->steps = TL_MAX(into->steps, from->steps);
    if (!from->samples.count)
        TL_APPEND(arena, &into->samples, from->value);
    TL_EACH(sample, &from->samples)
        if (isfinite(*sample))
            TL_APPEND(arena, &into->samples, fmax(0, *sample));
}

static void pool_figure(tl_arena *arena, tl_figure *figure, const benchmark_pool *p)
{
    pooled so_far = {false, NAN, NAN};
    TL_EACH(member, &p->members) {
        const tl_figure *from = TL_FIND(&member->per_step, figure->name);
        if (from)
            add_figure(arena, figure, &so_far, from);
    }
    tl_sort(figure->samples.items, figure->samples.count);
    static const char differed[] = "the merged runs counted it differently";
    /* One run's count may have been unsteady, and its range must not be lost. */
    bool varied = !so_far.timed && so_far.low < so_far.high;
    tl_figure_reduce(arena, figure, so_far.timed ? TL_NOISY_SAMPLES : TL_COUNTED_SAMPLES, differed);
    if (varied) {
        figure->low = so_far.low;
        figure->high = so_far.high;
        figure->quality = TL_UNSTEADY;
        figure->why = differed;
    }
}

static void add_member(tl_arena *arena, tl_run_benchmark *into, const tl_run_benchmark *from)
{
    into->error = into->error ? into->error : from->error;
    into->skipped = from->skipped ? into->skipped : NULL;
    into->workers += from->workers;
    into->threaded |= from->threaded;
    into->waits |= from->waits;
    into->crowded |= from->crowded;
    tl_latency_merge(arena, &into->latency, from->latency);
    TL_EACH(warning, &from->warnings)
        tl_strings_add_once(arena, &into->warnings, *warning);
    TL_EACH(figure, &from->per_step) {
        tl_figure *added = TL_FIND(&into->per_step, figure->name)
                               ? NULL
                               : tl_shape_push(&tl_figure_shape, arena, &into->per_step);
        if (added)
            added->name = figure->name;
    }
}

/* The breakdowns by span, site and function stay those of the first member that has figures. */
static tl_run_benchmark settle_pool(tl_arena *arena, const benchmark_pool *p)
{
    const tl_run_benchmark *first = p->members.items;
    TL_EACH(member, &p->members)
        first = first->per_step.count ? first : member;
    tl_run_benchmark sum = *first;
    sum.rank = NULL; /* it held only among the commands of its own run */
    if (p->members.count == 1)
        return sum;
    sum.workers = 0;
    sum.error = NULL;
    sum.latency = NULL;
    sum.bytes_per_second = sum.items_per_second = NAN;
    sum.warnings = (tl_strings){0};
    sum.per_step.count = sum.per_step.capacity = 0;
    TL_EACH(member, &p->members)
        add_member(arena, &sum, member);
    TL_EACH(figure, &sum.per_step)
        pool_figure(arena, figure, p);
    TL_EACH(member, &p->members) { /* a speed follows from any member's, and the new time */
        double faster =
            tl_benchmark_value(member, TL_METRIC_TIME) / tl_benchmark_value(&sum, TL_METRIC_TIME);
        if (isnan(sum.bytes_per_second))
            sum.bytes_per_second = member->bytes_per_second * faster;
        if (isnan(sum.items_per_second))
            sum.items_per_second = member->items_per_second * faster;
    }
    return sum;
}

void tl_combine_benchmarks(tl_run *into, const tl_merge_input *inputs, size_t count)
{
    tl_arena *arena = &into->arena;
    tl_index names = {.arena = arena};
    TL_LIST(benchmark_pool) pools = {0};
    for (size_t i = 0; i < count; i++) {
        TL_EACH(benchmark, &inputs[i].run.benchmarks) {
            benchmark_pool *pool = TL_INDEXED(&names, &pools, benchmark->name, 0);
            if (pool)
                TL_APPEND(arena, &pool->members, *benchmark);
        }
    }
    for (size_t i = 0; i < pools.count && !arena->failed; i++)
        TL_APPEND(arena, &into->benchmarks, settle_pool(arena, &pools.items[i]));
    tl_growth_fit_all(into);
}
