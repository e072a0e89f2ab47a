#include "core/run/refit.h"

#include "core/run/index.h"
#include "core/stats/growth.h"
#include "core/stats/sample.h"
#include <math.h>

void tl_figure_refit(tl_arena *arena, tl_figure *figure)
{
    tl_reals sorted = {0};
    TL_EACH(sample, &figure->samples)
        if (isfinite(*sample))
            TL_APPEND(arena, &sorted, *sample);
    tl_interval interval = {NAN, NAN, NAN};
    tl_sort(sorted.items, sorted.count);
    if (sorted.count)
        interval = tl_median_interval(sorted.items, sorted.count, 0.05);
    figure->value = interval.value;
    figure->low = interval.low;
    figure->high = interval.high;
    figure->quality = sorted.count ? TL_MEASURED : TL_MISSING;
}

typedef struct family {
    const char *name;
    tl_reals sizes, costs;
} family;

static void fit_metric(tl_run *run, tl_arena *scratch, const char *metric)
{
    tl_index index = {.arena = scratch};
    family *families = tl_arena_alloc(scratch, run->benchmarks.count, sizeof *families);
    TL_EACH(benchmark, &run->benchmarks) {
        double cost = tl_benchmark_value(benchmark, metric);
        if (!families || !benchmark->family || !(benchmark->arg > 0 && cost > 0))
            continue;
        family *f = &families[tl_index_of(&index, benchmark->family, 0)];
        f->name = benchmark->family;
        TL_APPEND(scratch, &f->sizes, benchmark->arg);
        TL_APPEND(scratch, &f->costs, cost);
    }
    for (size_t i = 0; families && !scratch->failed && i < index.keys.count; i++) {
        const family *f = &families[i];
        tl_growth fit = tl_growth_fit(f->sizes.items, f->costs.items, f->costs.count);
        if (fit.order)
            TL_APPEND(&run->arena, &run->growth,
                      {f->name, metric, fit.order, fit.coefficient, fit.error});
    }
}

void tl_growth_refit(tl_run *run)
{
    tl_arena scratch = {0};
    fit_metric(run, &scratch, "time");
    fit_metric(run, &scratch, "exact-instructions");
    run->arena.failed |= scratch.failed;
    tl_arena_free(&scratch);
}
