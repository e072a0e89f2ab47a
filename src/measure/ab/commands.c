#include "measure/ab/commands.h"

#include "core/base/monotonic.h"
#include "core/run/reduce.h"
#include "core/view/units.h"
#include "measure/ab/command_runs.h"
#include "measure/ab/ranking.h"
#include "measure/suite/progress.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_SECONDS 3.0 /* for every two commands */
#define USUAL_METRICS "time,cpu-time,max-rss,instructions,cycles"
/* A shell takes about a millisecond to start, which is a good part of a time under this. */
#define SHORT_BESIDE_SHELL_NS 1e7

/* One side has nothing to be compared with once the other has failed. */
static bool is_live(const tl_command_set *set, const tl_whole_command *command)
{
    size_t index = (size_t)(command - set->commands.items);
    return !command->result->error &&
           !(set->has_sides && set->commands.items[index ^ 1].result->error);
}

static bool any_is_live(const tl_command_set *set)
{
    TL_EACH(command, &set->commands)
        if (is_live(set, command))
            return true;
    return false;
}

static void shuffle(size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)random() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

/* The two sides of a pair run next to each other, so that they meet the same machine. `order` has
 * room for an index for each command. */
static int run_round(tl_command_set *set, const tl_bench_options *options, const char *metrics,
                     size_t *order, bool keeps, tally_error *err)
{
    size_t together = set->has_sides ? 2 : 1, groups = set->commands.count / together;
    shuffle(order, groups);
    for (size_t group = 0; group < groups; group++) {
        const tl_whole_command *members = &set->commands.items[order[group] * together];
        size_t first = (size_t)random() % together;
        /* Both sides of a round are run, so that one's failure cannot hide the other's. */
        if (!is_live(set, members))
            continue;
        for (size_t i = 0; i < together; i++) {
            const tl_whole_command *command = &members[(first + i) % together];
            if (tl_command_run(set, command, metrics, options->kernel, err) != 0)
                return err->code;
            if (keeps && !command->result->error)
                tl_command_keep_totals(command);
        }
    }
    return 0;
}

static int time_all(tl_command_set *set, const tl_bench_options *options, tally_error *err)
{
    const char *metrics =
        tl_chosen_metrics(&set->arena, options->metrics, USUAL_METRICS, TL_METRIC_TIME);
    size_t *order = tl_arena_alloc(&set->arena, set->commands.count, sizeof *order);
    if (!order)
        return tl_no_memory(err);
    srandom((unsigned)tl_monotonic_ns());
    for (uint64_t i = 0; i < set->warmups && any_is_live(set); i++) {
        tl_progress_show(0, "warming up", "the commands");
        if (run_round(set, options, metrics, order, false, err) != 0)
            return err->code;
    }
    tl_bench_options whole = *options;
    whole.time =
        (options->time > 0 ? options->time : USUAL_SECONDS) * (double)set->commands.count / 2;
    size_t verdicts = set->has_sides ? set->commands.count / 2 : 1;
    uint64_t started_ns = tl_monotonic_ns();
    for (size_t rounds = 0;
         any_is_live(set) &&
         tl_interleave_needs_pair(&whole, whole.time, started_ns, rounds, verdicts);
         rounds++) {
        double seconds = (double)(tl_monotonic_ns() - started_ns) / 1e9;
        tl_progress_show(options->reps ? (double)rounds / (double)options->reps
                                       : seconds / whole.time,
                         "timing", "the commands");
        if (run_round(set, options, metrics, order, true, err) != 0)
            return err->code;
    }
    return 0;
}

static void pair_samples(tl_command_set *set, const tl_whole_command sides[2])
{
    TL_EACH(new, &sides[1].result->per_step) {
        const tl_figure *old = TL_FIND(&sides[0].result->per_step, new->name);
        if (old)
            TL_APPEND(&set->arena, &set->pairings,
                      {sides[1].result->name, new->name,
                       .changes = tl_changes_by_round(&set->arena, old, new,
                                                      tl_run_unit(sides[1].run, new->name))});
    }
}

static void summarise_samples(const tl_whole_command *command)
{
    TL_EACH(figure, &command->result->per_step)
        tl_figure_reduce(&command->run->arena, figure, TL_NOISY_SAMPLES, NULL);
    tl_figure *time = TL_FIND(&command->result->per_step, TL_METRIC_TIME);
    for (size_t i = 0; time && i < time->samples.count; i++)
        time->best = fmin(time->best, time->samples.items[i]);
}

static int count_all(const tl_command_set *set, const tl_suite *settings, tally_error *err)
{
    const tl_bench_options *options = settings->options;
    /* A whole command may be long, so it is simulated only on request. */
    bool simulates = (options->simulate && tl_bench_simulates(options)) ||
                     (options->metrics && tl_list_draws_on(options->metrics, TL_FROM_SIMULATOR));
    tl_exact_options exact = {.level = settings->cpu_level,
                              .profiling = options->detail ? TL_PROFILE_WHOLE : TL_PROFILE_NONE,
                              .simulate = simulates ? &settings->processor : NULL};
    if (!simulates && options->metrics && options->metrics[0] != '+' &&
        !tl_list_draws_on(options->metrics, TL_FROM_EXACT))
        return 0;
    TL_EACH(command, &set->commands) {
        tl_progress_show(1, "counting", command->name);
        if (is_live(set, command) && tl_command_count(set, command, exact, err) != 0)
            return err->code;
    }
    return 0;
}

/* A run's totals and metrics have described one command after another, and now stand for all. */
static void finish_run(const tl_command_set *set, tl_run *run, const tl_whole_command *first,
                       const char *label)
{
    run->totals.count = 0;
    TL_EACH(metric, &run->metrics) {
        metric->low = metric->high = NAN;
        metric->unsteady = NULL;
        TL_EACH(benchmark, &run->benchmarks)
            if (!isnan(tl_benchmark_value(benchmark, metric->name)))
                metric->missing = NULL;
    }
    run->label = label;
    run->machine = tl_machine_describe(&run->arena);
    run->program = tl_program_describe(
        &run->arena, set->has_sides && run->benchmarks.count == 1 ? first->argv : NULL);
    if (run->program && !set->has_sides)
        run->program->name = "commands";
}

static void add_warnings(tl_command_set *set)
{
    double shortest_ns = INFINITY;
    TL_EACH(command, &set->commands)
        shortest_ns = fmin(shortest_ns, tl_benchmark_value(command->result, TL_METRIC_TIME));
    if (set->uses_shell && shortest_ns < SHORT_BESIDE_SHELL_NS)
        TL_APPEND_FORMAT(&set->arena, &set->warnings,
                         "every figure includes the start of a shell, which is a good part of %s. "
                         "Plain words need none: use --input and --output in place of < and >.",
                         tl_scaled(shortest_ns, "ns").text);
    if (!set->options->fixture.input && tl_streams_left_input(&set->streams))
        TL_APPEND(&set->arena, &set->warnings,
                  "the commands were not given what is piped to tally; for that, pass --input -");
}

int tl_interleave_commands(tl_command_set *set, const tl_bench_options *options, tally_error *err)
{
    if (options->filter || options->steps || options->latency || options->sites ||
        options->timeout > 0)
        return tl_fail(err, EINVAL,
                       "--filter, --steps, --latency, --sites and --timeout are for benchmark "
                       "programs; drop them with --commands");
    tl_suite settings = {.options = options};
    if (tl_suite_check_options(&settings, err) || tl_command_set_set_up(set, err))
        return err->code;
    if (settings.target.cpus)
        tl_cpus_confine(&settings.cpus);
    int status = time_all(set, options, err);
    for (size_t i = 0; set->has_sides && i < set->commands.count; i += 2)
        pair_samples(set, &set->commands.items[i]);
    TL_EACH(command, &set->commands)
        summarise_samples(command);
    status = status ? status : count_all(set, &settings, err);
    for (size_t side = 0; side < (set->has_sides ? 2 : 1); side++)
        finish_run(set, &set->runs[side], &set->commands.items[side], options->label);
    tl_rank_commands(set);
    add_warnings(set);
    tl_progress_clear();
    return !status && set->arena.failed ? tl_no_memory(err) : status;
}
