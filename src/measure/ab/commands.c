#include "measure/ab/commands.h"

#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/run/reduce.h"
#include "measure/exact/translated.h"
#include "measure/stat/metered.h"
#include "measure/suite/progress.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_SECONDS 3.0
#define USUAL_METRICS "time,cpu-time,max-rss,instructions,cycles"
enum { EXACT_REPEATS = 3 };

/* One of the two commands. */
typedef struct command_side {
    tl_run *run;
    tl_run_benchmark *result;
    char *const *argv;
} command_side;

static bool needs_shell(const char *command)
{
    char first[16];
    command += strspn(command, " \t");
    tl_format(first, sizeof first, " %.*s ", (int)strcspn(command, " \t"), command);
    return !*command || strpbrk(command, "|&;<>()$`\\\"'*?[#~={}!\n") ||
           strstr(" . : cd command eval exec exit export ulimit umask ", first);
}

/* A shell's start is part of every time, so it is used for both commands or neither. */
static char *const *split(tl_arena *arena, const char *command, bool by_shell)
{
    tl_strings argv = {0};
    if (by_shell) {
        TL_APPEND(arena, &argv, "/bin/sh");
        TL_APPEND(arena, &argv, "-c");
        TL_APPEND(arena, &argv, command);
        command = "";
    }
    for (size_t length; *(command += strspn(command, " \t")); command += length) {
        length = strcspn(command, " \t");
        TL_APPEND(arena, &argv, tl_arena_format(arena, "%.*s", (int)length, command));
    }
    TL_APPEND(arena, &argv, NULL);
    return (char *const *)argv.items;
}

/* Leaves its figures in the run's totals. */
static int run_once(command_side *side, const char *metrics, bool kernel, tally_error *err)
{
    tl_child child = {.command = side->argv, .role = TL_CHILD_OWNED, .quiet = true};
    side->run->totals.count = 0;
    int status = tl_metered_run(&child, metrics, kernel, side->run, err);
    if (!status && child.exit_status)
        side->result->error = tl_arena_format(
            &side->run->arena, "exited with status %d; run it alone to see why", child.exit_status);
    return status;
}

static tl_figure *figure_for(const command_side *side, const char *name)
{
    tl_figure *figure = TL_FIND(&side->result->per_step, name);
    if (!figure &&
        (figure = tl_shape_push(&tl_figure_shape, &side->run->arena, &side->result->per_step)))
        figure->name = name;
    return figure;
}

static void note_pair(command_side sides[2], tl_pairings *pairings)
{
    tl_arena *arena = &sides[1].run->arena;
    TL_EACH(total, &sides[1].run->totals) {
        const double values[] = {tl_run_total(sides[0].run, total->name), total->value};
        size_t index = (size_t)(total - sides[1].run->totals.items);
        if (index == pairings->count)
            TL_APPEND(arena, pairings, {sides[1].result->name, .metric = total->name});
        if (arena->failed || isnan(values[0] + values[1]))
            continue;
        TL_APPEND(arena, &pairings->items[index].changes,
                  tl_cost_change(values[0], values[1], tl_run_unit(sides[1].run, total->name)));
        for (int i = 0; i < 2; i++) {
            tl_figure *figure = figure_for(&sides[i], total->name);
            if (figure)
                TL_APPEND(&sides[i].run->arena, &figure->samples, values[i]);
        }
    }
}

static void summarise_samples(const command_side *side)
{
    TL_EACH(figure, &side->result->per_step) {
        side->result->workers = figure->samples.count;
        tl_figure_reduce(&side->run->arena, figure, TL_NOISY_SAMPLES, NULL);
    }
}

/* A ratio of the translator's counts has only the value that their medians give. */
static void add_simulated_ratios(const command_side *side)
{
    tl_arena *arena = &side->run->arena;
    TL_EACH(metric, &side->run->metrics) {
        tl_figure *figure =
            metric->simulated && metric->numerator ? figure_for(side, metric->name) : NULL;
        if (figure) {
            TL_APPEND(arena, &figure->samples, tl_run_total(side->run, metric->name));
            tl_figure_reduce(arena, figure, TL_COUNTED_SAMPLES, NULL);
        }
    }
}

static void count_exactly(const command_side *side, tl_exact_options options)
{
    tl_run *run = side->run;
    tl_translated counted = {0};
    for (int i = 0; i < EXACT_REPEATS && !counted.missing; i++) {
        tally_error err;
        tl_child child = {.command = side->argv, .role = TL_CHILD_OWNED, .quiet = true};
        child.translated = tl_translated_prepare(&counted, run, side->argv[0], options);
        if (child.translated)
            tl_child_run(&child, &err);
        tl_translated_collect(&counted, run);
    }
    tl_translated_record(&counted, run);
    for (int i = 0; i < TL_SIM_COUNTS; i++) {
        const tl_traits *metric = tl_translated_metric(&counted, i);
        tl_figure *figure = metric ? figure_for(side, metric->name) : NULL;
        if (figure) {
            const tl_reals none = {0};
            figure->samples = counted.missing ? none : counted.counts[i];
            tl_figure_reduce(&run->arena, figure, TL_COUNTED_SAMPLES,
                             tl_exact_hint_text(counted.hints));
        }
    }
    add_simulated_ratios(side);
    side->result->exact = run->exact;
    run->exact = NULL;
}

static bool both_work(const command_side sides[2])
{
    return !sides[0].result->error && !sides[1].result->error;
}

static int time_both(command_side sides[2], const tl_bench_options *options, tl_pairings *pairings,
                     tally_error *err)
{
    const char *metrics =
        tl_chosen_metrics(&sides[0].run->arena, options->metrics, USUAL_METRICS, TL_METRIC_TIME);
    uint64_t started_ns = tl_monotonic_ns();
    srandom((unsigned)started_ns);
    /* The first pair only warms the caches, and shows that both commands work. */
    for (size_t pairs = 0;
         !pairs || (both_work(sides) &&
                    tl_interleave_needs_pair(options, USUAL_SECONDS, started_ns, pairs - 1, 1));
         pairs++) {
        tl_progress_show((double)(tl_monotonic_ns() - started_ns) / 1e9 /
                             (options->time > 0 ? options->time : USUAL_SECONDS),
                         "timing", "the commands");
        size_t first = (size_t)random() % 2;
        if (run_once(&sides[first], metrics, options->kernel, err) ||
            run_once(&sides[!first], metrics, options->kernel, err))
            return err->code;
        if (pairs)
            note_pair(sides, pairings);
    }
    return 0;
}

int tl_interleave_commands(const char *const commands[2], const tl_bench_options *options,
                           tl_run runs[2], tl_pairings *pairings, tally_error *err)
{
    if (options->filter || options->steps || options->latency || options->sites ||
        options->timeout > 0)
        return tl_fail(err, EINVAL,
                       "--filter, --steps, --latency, --sites and --timeout are for benchmark "
                       "programs; drop them with --commands");
    tl_suite settings = {.options = options};
    if (tl_suite_check_options(&settings, err) != 0)
        return err->code;
    if (settings.target.cpus)
        tl_cpus_confine(&settings.cpus);
    command_side sides[2];
    for (int i = 0; i < 2; i++) {
        tl_run *run = &runs[i];
        sides[i] = (command_side){
            run, tl_shape_push(&tl_benchmark_shape, &run->arena, &run->benchmarks),
            split(&run->arena, commands[i], needs_shell(commands[0]) || needs_shell(commands[1]))};
        if (run->arena.failed || !sides[i].result)
            return tl_no_memory(err);
        sides[i].result->name = "command";
        run->label = options->label;
        run->machine = tl_machine_describe(&run->arena);
        run->program = tl_program_describe(&run->arena, sides[i].argv);
    }
    int status = time_both(sides, options, pairings, err);
    /* A whole command may be long, so it is simulated only on request. */
    bool simulates = (options->simulate && tl_bench_simulates(options)) ||
                     (options->metrics && tl_list_draws_on(options->metrics, TL_FROM_SIMULATOR));
    tl_exact_options exact = {.level = settings.cpu_level,
                              .profiling = TL_PROFILE_WHOLE,
                              .simulate = simulates ? &settings.processor : NULL};
    bool wants_exact = simulates || !options->metrics || options->metrics[0] == '+' ||
                       tl_list_draws_on(options->metrics, TL_FROM_EXACT);
    for (int i = 0; i < 2 && !status; i++) {
        summarise_samples(&sides[i]);
        tl_progress_show(1, "counting", commands[i]);
        if (wants_exact && both_work(sides))
            count_exactly(&sides[i], exact);
        runs[i].totals.count = 0;
    }
    tl_progress_clear();
    return status;
}
