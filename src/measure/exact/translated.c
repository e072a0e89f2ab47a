#include "measure/exact/translated.h"

#include "core/run/from_exact.h"
#include "core/run/reduce.h"
#include "core/symbols/symbols.h"

const tl_exact_launch *tl_translated_prepare(tl_translated *all, tl_run *run, const char *program,
                                             tl_exact_options options)
{
    if (all->code) /* one profile is enough */
        options.profiling = TL_PROFILE_NONE;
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
        all->hints |= result.hints;
        tl_symbols *symbols = NULL;
        if (!all->code)
            all->code = tl_code_record(&run->arena, &result,
                                       result.profile.address_count ? &symbols : NULL, 1);
        tl_symbols_close(symbols);
    }
    tl_exact_release(&all->launch);
    all->prepared = false;
}

static void record_count(const tl_translated *all, tl_run *run, int count)
{
    const tl_traits *traits = tl_built_in_of(TL_FROM_EXACT, count);
    if (!traits)
        return;
    tl_total_reduce(run, traits->name, all->missing ? &(tl_reals){0} : &all->counts[count],
                    tl_exact_hint_text(all->hints));
    tl_run_metric *metric = TL_FIND(&run->metrics, traits->name);
    if (!metric)
        return;
    metric->missing = all->missing;
    if (!all->missing && all->counts[count].count) {
        metric->scope = "the command and its children, user space";
        metric->source = "translator";
    }
}

void tl_translated_record(tl_translated *all, tl_run *run)
{
    for (int count = 0; count < TL_EXACT_COUNTS; count++)
        record_count(all, run, count);
    run->exact = all->missing ? NULL : all->code;
    if (!all->missing && all->counts[0].count == 1 &&
        all->hints & (TL_HINT_THREADS | TL_HINT_RANDOM))
        TL_WARN(run,
                "the exact counts may differ from run to run: %s. "
                "`tally stat --reps 3` shows by how much.",
                tl_exact_hint_text(all->hints));
}
