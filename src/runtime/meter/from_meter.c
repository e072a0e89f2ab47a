#include "runtime/meter/from_meter.h"

void tl_metric_describe(tl_arena *arena, tl_run_metric *to, const tl_metrics *metrics,
                        unsigned index)
{
    const tl_metric *from = &metrics->at[index];
    to->unit = tl_arena_copy(arena, from->unit);
    to->scope = from->active ? tl_arena_copy(arena, from->scope) : NULL;
    to->source = tl_arena_copy(arena, from->how);
    to->missing = from->active ? NULL : tl_arena_copy(arena, from->why);
    to->peak = from->kind == TL_KIND_PEAK || from->kind == TL_KIND_LEVEL;
    if (from->kind == TL_KIND_RATIO) {
        to->numerator = tl_arena_copy(arena, metrics->at[from->numerator].name);
        to->denominator = tl_arena_copy(arena, metrics->at[from->denominator].name);
    }
}

tl_run_metric *tl_run_describe(tl_run *run, const tl_metrics *metrics, unsigned index)
{
    tl_run_metric *metric = tl_run_metric_get(run, metrics->at[index].name);
    if (metric)
        tl_metric_describe(&run->arena, metric, metrics, index);
    return metric;
}

void tl_run_set_totals(tl_run *run, const tl_metrics *metrics, const tally_value *values)
{
    for (unsigned i = 0; i < metrics->shown; i++) {
        tl_run_metric *metric = tl_run_describe(run, metrics, i);
        if (!metric || TL_FIND(&run->totals, metric->name))
            continue;
        TL_APPEND(&run->arena, &run->totals, {metric->name, values[i].real});
        if (values[i].quality == TALLY_SCALED)
            metric->coverage = values[i].coverage;
        if (values[i].quality == TALLY_MISSING && !metric->missing)
            metric->missing = tl_arena_copy(&run->arena, metrics->at[i].why_last);
    }
}
