#include "measure/stat/stat.h"

#include "core/run/reduce.h"
#include "core/run/simulator.h"
#include "measure/child/signals.h"
#include "measure/exact/translated.h"
#include "measure/stat/metered.h"
#include <inttypes.h>
#include <tally/meter.h>

static bool is_translated(const tl_stat_options *options)
{
    return options->exact || options->simulate;
}

static const char *metric_list(const tl_stat_options *options, tl_arena *arena)
{
    const char *usual = is_translated(options)
                            ? TL_METRIC_TIME
                            : tl_usual_metrics(arena, TL_USUAL_FOR_COMMANDS, true);
    return tl_chosen_metrics(arena, options->metrics, usual, NULL);
}

static int enter(const tl_fixture *fixture, tl_child *child, tally_error *err)
{
    /* The run before may have caught an interruption and exited with 0. */
    if (tl_signals_request_to_end())
        tl_signals_die_of(tl_signals_request_to_end());
    return tl_fixture_enter(fixture, child, err);
}

static int warm_up(const tl_fixture *fixture, uint64_t runs, tl_child *child, tally_error *err)
{
    for (uint64_t i = 0; i < runs; i++) {
        if (enter(fixture, child, err) || tl_fixture_leave(fixture, tl_child_run(child, err), err))
            return err->code;
        if (child->exit_status)
            return tl_fail(err, ECHILD,
                           "a warm-up run %s, so nothing was measured; to measure a command that "
                           "fails, drop --warmup",
                           tl_fixture_failure(fixture, child, &fixture->streams->arena));
    }
    return 0;
}

static int measure(const tl_stat_options *options, const tl_fixture *fixture, uint64_t warmups,
                   tl_child *child, tl_run *run, tally_error *err)
{
    tl_exact_options exact = {.profiling = options->out ? TL_PROFILE_WHOLE : TL_PROFILE_NONE};
    if (options->cpu_level &&
        (!is_translated(options) || tl_cpu_level_parse(options->cpu_level, &exact.level)))
        return tl_fail(err, EINVAL,
                       "--cpu-level goes with --exact, and takes x86-64-v2, x86-64-v3 "
                       "or native");
    tl_sim_processor processor;
    if (tl_simulator_choose(options->simulate, &processor, err) != 0)
        return err->code;
    exact.simulate = options->simulate ? &processor : NULL;
    if (warm_up(fixture, warmups, child, err) != 0)
        return err->code;
    tl_translated translated = {0};
    tl_reals repeats[TALLY_MAX_METRICS] = {0};
    const char *metrics = metric_list(options, &run->arena);
    uint64_t done = 0;
    for (; done < TL_MAX(options->reps, 1) && !child->exit_status; done++) {
        if (enter(fixture, child, err) != 0)
            return err->code;
        if (is_translated(options))
            child->translated = tl_translated_prepare(&translated, run, child->command[0], exact);
        run->totals.count = 0;
        int status = tl_metered_run(child, metrics, options->kernel, run, err);
        tl_translated_collect(&translated, run);
        status = tl_fixture_leave(fixture, status, err);
        if (status)
            return status;
        TL_EACH(total, &run->totals)
            TL_APPEND(&run->arena, &repeats[total - run->totals.items], total->value);
    }
    TL_EACH(total, &run->totals)
        tl_total_reduce(run, total->name, &repeats[total - run->totals.items], NULL);
    if (done < options->reps)
        TL_WARN(run,
                "run %" PRIu64 " of %" PRIu64 " failed or was interrupted; the "
                "figures cover the runs so far, and include that one",
                done, options->reps);
    if (child->translated)
        tl_metered_note_our_work(run, "the translator's");
    if (is_translated(options))
        tl_translated_record(&translated, run);
    child->translated = NULL;
    return 0;
}

int tl_stat_measure(const tl_stat_options *options, tl_child *child, tl_run *run, tally_error *err)
{
    const tl_fixture_options *around = &options->fixture;
    uint64_t warmups = 0;
    if (tl_fixture_warmups(around, &warmups, err) != 0)
        return err->code;
    if (around->prepare.count > 1)
        return tl_fail(err, EINVAL,
                       "there is one command, so give one --prepare; join them with &&");
    tl_streams streams = {.inherits = true, .is_repeated = warmups || options->reps > 1};
    tl_fixture fixture = {&streams, around->prepare.count ? around->prepare.items[0] : NULL,
                          .input = around->input, .output = around->output};
    int status = measure(options, &fixture, warmups, child, run, err);
    tl_streams_free(&streams);
    return status;
}
