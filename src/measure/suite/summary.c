/* From the workers' samples to the run's figures. */
#include "core/run/reduce.h"
#include "measure/suite/counters.h"
#include "measure/suite/crowding.h"

#include <math.h>

/* A difference of noisy totals can fall below zero, where no cost is. NaN stays NaN. */
static double at_least_zero(double cost)
{
    return cost < 0 ? 0 : cost;
}

static const char *why_unsteady(const tl_trial *trial, const tl_series *series)
{
    if (series->unsteady)
        return series->unsteady;
    return trial->pace.threaded ? "its threads divide the work differently each time"
                                : "it depends on the clock, addresses or random numbers";
}

/* Halves from the same workers are divided worker by worker; a repeatable half serves for all. */
static tl_series divide(const tl_trial *trial, const tl_slot *ratio, bool *timed)
{
    const tl_suite *suite = trial->suite;
    int top = tl_slot_number(suite, ratio->about.numerator);
    int bottom = tl_slot_number(suite, ratio->about.denominator);
    tl_series result = {.why = "undefined: what it is divided by was 0", .least_long = NAN};
    if (top < 0 || bottom < 0)
        return result;
    const tl_series *a = &trial->series[top], *b = &trial->series[bottom];
    size_t count = TL_MAX(a->samples.count, b->samples.count);
    for (size_t i = 0; a->samples.count && b->samples.count && i < count; i++)
        TL_APPEND(&suite->run->arena, &result.samples,
                  a->samples.items[i % a->samples.count] / b->samples.items[i % b->samples.count]);
    if (a->why || b->why)
        result.why = a->why ? a->why : b->why;
    result.coverage = TL_MIN(a->coverage, b->coverage);
    result.steps = TL_MAX(a->steps, b->steps);
    result.unsteady = a->unsteady ? a->unsteady : b->unsteady;
    *timed = tl_slot_is_in(&suite->slots.items[top], TL_TIMED_PASS) ||
             tl_slot_is_in(&suite->slots.items[bottom], TL_TIMED_PASS);
    return result;
}

static void add_figure(const tl_trial *trial, const tl_slot *slot)
{
    tl_arena *arena = &trial->suite->run->arena;
    tl_figure *figure = tl_shape_push(&tl_figure_shape, arena, &trial->result->per_step);
    if (!figure)
        return;
    bool timed = tl_slot_is_in(slot, TL_TIMED_PASS);
    tl_series series =
        slot->pass ? trial->series[slot - trial->suite->slots.items] : divide(trial, slot, &timed);
    figure->name = slot->about.name;
    figure->why = slot->about.missing ? NULL : series.why;
    figure->coverage = series.samples.count && series.coverage < 1 ? series.coverage : NAN;
    TL_EACH(sample, &series.samples)
        TL_APPEND(arena, &figure->samples, at_least_zero(*sample));
    tl_figure_reduce(arena, figure, timed ? TL_NOISY_SAMPLES : TL_COUNTED_SAMPLES,
                     why_unsteady(trial, &series));
    if (isnan(figure->value))
        return;
    double best = at_least_zero(series.least_long - series.least_short);
    bool is_simulated = slot->about.simulated || tl_slot_is_in(slot, TL_SIMULATED_PASS);
    if (!timed)
        figure->steps = is_simulated ? series.steps : trial->pace.counted_steps;
    else if (slot->noisy && isfinite(best))
        figure->best = TL_MIN(best, figure->value);
}

static void add_figures(const tl_trial *trial)
{
    tl_run_benchmark *result = trial->result;
    TL_EACH(slot, &trial->suite->slots)
        if (!slot->hidden)
            add_figure(trial, slot);
    tl_counters_add(trial);
    double seconds = tl_benchmark_value(result, TL_METRIC_TIME) / 1e9;
    if (seconds > 0) {
        result->bytes_per_second = result->bytes_per_step / seconds;
        result->items_per_second = result->items_per_step / seconds;
    }
    result->mean_steps = trial->pace.mean_steps;
    result->threaded = tl_trial_uses_threads(trial);
    result->waits = trial->timed_waits >= TL_MAX(result->workers, 1);
    result->crowded = tl_crowding_warning(trial);
}

static void describe_metrics(tl_suite *suite)
{
    TL_EACH(slot, &suite->slots) {
        int above = tl_slot_number(suite, slot->about.numerator);
        int below = tl_slot_number(suite, slot->about.denominator);
        if (above >= 0 && below >= 0) {
            const tl_run_metric *top = &suite->slots.items[above].about,
                                *bottom = &suite->slots.items[below].about;
            const tl_run_metric *like = bottom->simulated ? bottom : top;
            slot->about.missing = top->missing ? top->missing : bottom->missing;
            slot->about.scope = slot->about.missing ? NULL : like->scope;
            slot->about.source = like->simulated ? like->source : slot->about.source;
        }
        if (!slot->hidden)
            TL_APPEND(&suite->run->arena, &suite->run->metrics, slot->about);
    }
}

void tl_suite_summarise(tl_suite *suite)
{
    suite->run->metrics.count = suite->run->growth.count = 0;
    describe_metrics(suite);
    TL_EACH(trial, &suite->trials) {
        trial->result->per_step.count = 0;
        if (tl_trial_is_live(trial))
            add_figures(trial);
    }
    tl_growth_fit_all(suite->run);
}
