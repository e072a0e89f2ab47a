#include "measure/stat/stat.h"

#include "core/stats/sample.h"
#include "measure/child/signals.h"
#include "measure/exact/translated.h"
#include "measure/stat/metered.h"
#include <math.h>
#include <tally/meter.h>

#define BASICS "time,cpu-time,user-time,system-time,max-rss,page-faults,context-switches"
#define COUNTERS "instructions,cycles,ipc,branches,branch-misses,cache-misses"

static const char *metric_list(const tl_stat_options *options, tl_arena *arena)
{
    const char *usual = options->exact ? "time" : BASICS "," COUNTERS;
    if (options->metrics && options->metrics[0] == '+')
        return tl_arena_format(arena, "%s,%s", usual, options->metrics + 1);
    return options->metrics ? options->metrics : usual;
}

static void keep_medians(tl_run *run, tl_reals *repeats)
{
    TL_EACH(total, &run->totals) {
        tl_reals *values = &repeats[total - run->totals.items];
        tl_run_metric *metric = TL_FIND(&run->metrics, total->name);
        if (!metric || values->count < 2)
            continue;
        total->value = tl_median(values->items, values->count);
        metric->missing = NULL;
        metric->low = values->items[0];
        metric->high = values->items[values->count - 1];
    }
}

int tl_stat_measure(const tl_stat_options *options, tl_child *child, tl_run *run, tally_error *err)
{
    tl_exact_options exact = {.profiling = options->out ? TL_PROFILE_WHOLE : TL_PROFILE_NONE};
    if (options->cpu_level &&
        (!options->exact || tl_cpu_level_parse(options->cpu_level, &exact.level)))
        return tl_fail(err, EINVAL,
                       "--cpu-level goes with --exact, and takes x86-64-v2, x86-64-v3 "
                       "or native");
    tl_translated translated = {0};
    tl_reals repeats[TALLY_MAX_METRICS] = {0};
    const char *metrics = metric_list(options, &run->arena);
    for (uint64_t i = 0; i < TL_MAX(options->reps, 1) && !child->exit_status; i++) {
        /* The command may have caught an interruption and exited with 0. */
        if (tl_signals_request_to_end())
            tl_signals_die_of(tl_signals_request_to_end());
        if (options->exact)
            child->translated = tl_translated_prepare(&translated, run, child->command[0], exact);
        run->totals.count = 0;
        int status = tl_metered_run(child, metrics, options->kernel, run, err);
        tl_translated_collect(&translated, run);
        if (status)
            return status;
        TL_EACH(total, &run->totals)
            if (!isnan(total->value))
                TL_APPEND(&run->arena, &repeats[total - run->totals.items], total->value);
    }
    keep_medians(run, repeats);
    if (child->translated)
        tl_metered_note_our_work(run, "the translator's");
    if (options->exact)
        tl_translated_record(&translated, run);
    child->translated = NULL;
    return 0;
}
