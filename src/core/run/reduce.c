#include "core/run/reduce.h"

#include "core/base/index.h"
#include "core/stats/growth.h"
#include "core/stats/sample.h"
#include <math.h>

/* The chance that a figure's interval misses the true median. */
#define INTERVAL_ALPHA 0.05

/* A count's figure is one that really occurred, never the mean of two. */
static tl_interval reduce(const tl_reals *sorted, tl_sample_kind kind)
{
    if (!sorted->count)
        return (tl_interval){NAN, NAN, NAN};
    if (kind == TL_NOISY_SAMPLES)
        return tl_median_interval(sorted->items, sorted->count, INTERVAL_ALPHA);
    size_t last = sorted->count - 1;
    return (tl_interval){sorted->items[last / 2], sorted->items[0], sorted->items[last]};
}

void tl_figure_reduce(tl_arena *arena, tl_figure *figure, tl_sample_kind kind,
                      const char *why_unsteady)
{
    tl_reals sorted = tl_sorted(arena, &figure->samples);
    tl_interval reduced = reduce(&sorted, kind);
    figure->value = reduced.value;
    figure->low = reduced.low;
    figure->high = reduced.high;
    if (!sorted.count) {
        figure->quality = TL_MISSING;
        figure->samples = (tl_reals){0};
        return;
    }
    figure->why = NULL;
    if (kind == TL_NOISY_SAMPLES) {
        figure->quality = TL_MEASURED;
    } else if (reduced.low == reduced.high) {
        figure->quality = TL_REPEATABLE;
        figure->samples = (tl_reals){0};
    } else {
        figure->quality = TL_UNSTEADY;
        figure->why = why_unsteady;
    }
    if (figure->coverage < 1)
        figure->quality = TL_SCALED;
}

void tl_total_reduce(tl_run *run, const char *name, const tl_reals *repeats,
                     const char *why_unsteady)
{
    tl_run_add_total(run, name, NAN);
    tl_run_metric *metric = tl_run_metric_get(run, name);
    tl_amount *total = TL_FIND(&run->totals, name);
    if (!metric || !total)
        return;
    bool counted = tl_metric_traits(name, metric).repeats == TL_REPEATS_EXACTLY;
    tl_reals sorted = tl_sorted(&run->arena, repeats);
    total->value = reduce(&sorted, counted ? TL_COUNTED_SAMPLES : TL_NOISY_SAMPLES).value;
    if (sorted.count)
        metric->missing = NULL;
    if (sorted.count < 2)
        return;
    metric->low = sorted.items[0];
    metric->high = sorted.items[sorted.count - 1];
    metric->unsteady = counted && metric->low < metric->high ? why_unsteady : NULL;
}

/* The benchmarks that differ only in their argument. */
typedef struct benchmark_family {
    const char *name;
    TL_LIST(const tl_run_benchmark *) members;
} benchmark_family;

static void fit(tl_run *run, tl_arena *scratch, const benchmark_family *family, const char *metric)
{
    tl_reals sizes = {0}, costs = {0};
    TL_EACH(member, &family->members) {
        double cost = tl_benchmark_value(*member, metric);
        if ((*member)->arg > 0 && cost > 0) {
            TL_APPEND(scratch, &sizes, (*member)->arg);
            TL_APPEND(scratch, &costs, cost);
        }
    }
    tl_growth growth = tl_growth_fit(sizes.items, costs.items, TL_MIN(sizes.count, costs.count));
    if (growth.order)
        TL_APPEND(&run->arena, &run->growth,
                  {family->name, metric, growth.order, growth.coefficient, growth.error});
}

void tl_growth_fit_all(tl_run *run)
{
    tl_arena scratch = {0};
    tl_index names = {.arena = &scratch};
    TL_LIST(benchmark_family) families = {0};
    TL_EACH(benchmark, &run->benchmarks) {
        benchmark_family *family =
            benchmark->family ? TL_INDEXED(&names, &families, benchmark->family, 0) : NULL;
        if (family) {
            family->name = benchmark->family;
            TL_APPEND(&scratch, &family->members, benchmark);
        }
    }
    TL_EACH(family, &families)
        for (size_t i = 0; tl_built_in_at(i); i++)
            if (tl_built_in_at(i)->headline)
                fit(run, &scratch, family, tl_built_in_at(i)->name);
    run->arena.failed |= scratch.failed;
    tl_arena_free(&scratch);
}
