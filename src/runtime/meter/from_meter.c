#include "runtime/meter/from_meter.h"

static tl_traits traits_in_meter(const tl_metrics *metrics, const tl_metric *metric)
{
    /* An event's name may have a suffix, which the table's own look-up allows for. */
    bool is_event = metric->traits->source == TL_FROM_PERF;
    tl_traits traits = is_event ? tl_metric_traits(metric->name, NULL) : *metric->traits;
    traits.unit = metric->unit;
    if (metric->kind == TL_KIND_RATIO) {
        tl_repeats of_halves = TL_MIN(metrics->at[metric->numerator].traits->repeats,
                                      metrics->at[metric->denominator].traits->repeats);
        traits.repeats = TL_MAX(traits.repeats, of_halves);
        traits.simulated = metrics->at[metric->numerator].traits->simulated ||
                           metrics->at[metric->denominator].traits->simulated;
    }
    return traits;
}

void tl_metric_describe(tl_arena *arena, tl_run_metric *to, const tl_metrics *metrics,
                        unsigned index)
{
    const tl_metric *from = &metrics->at[index];
    tl_traits traits = traits_in_meter(metrics, from);
    tl_metric_save_traits(arena, to, &traits);
    to->scope = from->active ? tl_arena_copy(arena, from->scope) : NULL;
    to->source = tl_arena_copy(arena, from->how);
    to->missing = from->active ? NULL : tl_arena_copy(arena, from->why);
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
        if (!metric || !tl_run_add_total(run, metric->name, values[i].real))
            continue;
        if (values[i].quality == TALLY_SCALED)
            metric->coverage = values[i].coverage;
        if (values[i].quality == TALLY_MISSING && !metric->missing)
            metric->missing = tl_arena_copy(&run->arena, metrics->at[i].why_last);
    }
}
