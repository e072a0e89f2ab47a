#include "measure/exact/translated.h"

#include "core/run/from_exact.h"
#include "core/run/reduce.h"
#include "core/run/simulator.h"
#include "core/symbols/symbols.h"
#include <math.h>

const tl_exact_launch *tl_translated_prepare(tl_translated *all, tl_run *run, const char *program,
                                             tl_exact_options options)
{
    if (all->code) /* one profile is enough */
        options.profiling = TL_PROFILE_NONE;
    if (options.simulate)
        all->model = tl_simulator_name(&run->arena, TL_SIM_VERSION, options.simulate);
    all->prepared = tl_exact_prepare(&all->launch, program, &options) == 0;
    if (!all->prepared)
        all->missing = tl_arena_copy(&run->arena, all->launch.why);
    return all->prepared ? &all->launch : NULL;
}

void tl_translated_collect(tl_translated *all, tl_run *run)
{
    if (!all->prepared)
        return;
    tl_exact_result result;
    if (tl_exact_collect(&all->launch, &result) != 0) {
        all->missing = tl_arena_copy(&run->arena, result.missing);
    } else {
        for (int i = 0; i < TL_EXACT_COUNTS; i++)
            TL_APPEND(&run->arena, &all->counts[i], (double)result.totals.value[i]);
        for (int i = TL_SIM_CYCLES; result.is_simulated && i < TL_SIM_COUNTS; i++)
            TL_APPEND(&run->arena, &all->counts[i], (double)result.simulated.value[i]);
        all->is_sampled |= result.is_sampled;
        all->hints |= result.hints;
        tl_symbols *symbols = NULL;
        if (!all->code)
            all->code = tl_code_record(&run->arena, &result,
                                       result.profile.address_count ? &symbols : NULL, 0);
        tl_symbols_close(symbols);
    }
    tl_exact_release(&all->launch);
    all->prepared = false;
}

const tl_traits *tl_translated_metric(const tl_translated *all, int index)
{
    if (index < TL_EXACT_COUNTS)
        return tl_built_in_of(TL_FROM_EXACT, index);
    return all->model ? tl_built_in_of(TL_FROM_SIMULATOR, index) : NULL;
}

static void record_count(const tl_translated *all, tl_run *run, int count)
{
    const tl_traits *traits = tl_translated_metric(all, count);
    if (!traits)
        return;
    const tl_reals none = {0};
    tl_total_reduce(run, traits->name, all->missing ? &none : &all->counts[count],
                    tl_exact_hint_text(all->hints));
    tl_run_metric *metric = TL_FIND(&run->metrics, traits->name);
    if (!metric)
        return;
    metric->missing = all->missing;
    if (!all->missing && all->counts[count].count) {
        metric->scope = traits->simulated ? "the command and its children, simulated"
                                          : "the command and its children, user space";
        metric->source = traits->simulated ? all->model : "translator";
    }
}

static bool is_translated(const tl_run_metric *metric)
{
    tl_source_id source = tl_metric_traits(metric->name, NULL).source;
    return source == TL_FROM_EXACT || source == TL_FROM_SIMULATOR;
}

/* A meter outside the command cannot read the translator's counts, so it left these missing. */
static void record_ratio(tl_run *run, tl_run_metric *ratio)
{
    const tl_run_metric *top = TL_FIND(&run->metrics, ratio->numerator);
    const tl_run_metric *bottom = TL_FIND(&run->metrics, ratio->denominator);
    if (!top || !bottom || (!is_translated(top) && !is_translated(bottom)))
        return;
    double value = tl_run_total(run, top->name) / tl_run_total(run, bottom->name);
    const tl_run_metric *like = bottom->simulated ? bottom : top;
    ratio->missing = top->missing ? top->missing : bottom->missing;
    if (!ratio->missing && !isfinite(value))
        ratio->missing = "undefined: what it is divided by was 0";
    ratio->scope = like->scope;
    ratio->source = like->simulated ? like->source : "derived";
    tl_total_reduce(run, ratio->name, &(tl_reals){.items = &value, .count = 1}, NULL);
}

static void record_ratios(const tl_translated *all, tl_run *run)
{
    const tl_traits *row;
    for (size_t i = 0; all->model && (row = tl_built_in_at(i)); i++) {
        tl_run_metric *ratio =
            row->simulated && row->numerator ? tl_run_metric_get(run, row->name) : NULL;
        if (ratio) {
            ratio->numerator = row->numerator;
            ratio->denominator = row->denominator;
        }
    }
    TL_EACH(metric, &run->metrics)
        if (metric->numerator && metric->denominator)
            record_ratio(run, metric);
}

void tl_translated_record(tl_translated *all, tl_run *run)
{
    for (int count = 0; count < TL_SIM_COUNTS; count++)
        record_count(all, run, count);
    record_ratios(all, run);
    run->exact = all->missing ? NULL : all->code;
    if (!all->missing && all->is_sampled)
        TL_WARN(run, "this is a long run, so simulated cycles and branch misses are estimated from "
                     "intervals of it. Cycles are usually within 3%% of what the slower "
                     "`--simulate=sampling=off` gives.");
    if (!all->missing && all->counts[0].count == 1 &&
        all->hints & (TL_HINT_THREADS | TL_HINT_RANDOM))
        TL_WARN(run,
                "the exact counts may differ from run to run: %s. "
                "`tally stat --reps 3` shows by how much.",
                tl_exact_hint_text(all->hints));
}
