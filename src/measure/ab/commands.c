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

/* Whether it has a sample from each round, rather than the translator's counts. */
static bool is_timed(const tl_figure *figure)
{
    return !figure->quality || tl_figure_is(figure, TL_MEASURED);
}

static void shuffle(size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)random() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

/* The two sides of a pair run next to each other, so that they meet the same machine. Any other
 * command is a group by itself. */
static size_t group_size(const tl_command_set *set)
{
    return set->has_sides ? 2 : 1;
}

/* Both sides are run even if the first fails, so that one's failure cannot hide the other's. */
static int run_group(tl_command_set *set, const tl_whole_command *members,
                     const tl_bench_options *options, bool keeps, tally_error *err)
{
    const char *metrics =
        tl_chosen_metrics(&set->arena, options->metrics, USUAL_METRICS, TL_METRIC_TIME);
    size_t size = group_size(set), first = (size_t)random() % size;
    for (size_t i = 0; i < size; i++) {
        const tl_whole_command *command = &members[(first + i) % size];
        if (tl_command_run(set, command, metrics, options->kernel, err) != 0)
            return err->code;
        if (keeps && !command->result->error)
            tl_command_keep_totals(command);
    }
    return 0;
}

/* `order` has room for an index for each group. */
static int run_round(tl_command_set *set, const tl_bench_options *options, size_t *order,
                     bool keeps, tally_error *err)
{
    size_t groups = set->commands.count / group_size(set);
    shuffle(order, groups);
    for (size_t group = 0; group < groups; group++) {
        const tl_whole_command *members = &set->commands.items[order[group] * group_size(set)];
        if (is_live(set, members) && run_group(set, members, options, keeps, err) != 0)
            return err->code;
    }
    return 0;
}

static double budget_seconds(const tl_bench_options *options)
{
    return options->time > 0 ? options->time : USUAL_SECONDS;
}

static int time_all(tl_command_set *set, const tl_bench_options *options, tally_error *err)
{
    size_t *order = tl_arena_alloc(&set->arena, set->commands.count, sizeof *order);
    if (!order)
        return tl_no_memory(err);
    srandom((unsigned)tl_monotonic_ns());
    for (uint64_t i = 0; i < set->warmups && any_is_live(set); i++) {
        tl_progress_show(0, "warming up", "the commands");
        if (run_round(set, options, order, false, err) != 0)
            return err->code;
    }
    double pairs = (double)set->commands.count / 2, budget = budget_seconds(options) * pairs;
    size_t rounds = 0;
    for (uint64_t started_ns = tl_monotonic_ns();
         any_is_live(set) &&
         tl_first_look_goes_on(options, budget, started_ns, rounds, set->has_sides ? pairs : 0);
         rounds++) {
        double seconds = (double)(tl_monotonic_ns() - started_ns) / 1e9;
        tl_progress_show(options->reps ? (double)rounds / (double)options->reps : seconds / budget,
                         "timing", "the commands");
        if (run_round(set, options, order, true, err) != 0)
            return err->code;
    }
    TL_EACH(command, &set->commands)
        command->looks.first_pairs = rounds;
    return 0;
}

static void pair_samples(tl_command_set *set, const tl_whole_command sides[2],
                         const tl_bench_options *options)
{
    TL_EACH(new, &sides[1].result->per_step) {
        const tl_figure *old = TL_FIND(&sides[0].result->per_step, new->name);
        if (!old || !is_timed(new))
            continue;
        tl_pairing pairing =
            tl_looks_pairing(&sides[0].looks, options, sides[1].result->name, new->name,
                             tl_cost_changes(&set->arena, &old->samples, &new->samples,
                                             tl_run_unit(sides[1].run, new->name)));
        if (strcmp(new->name, TL_METRIC_TIME) == 0) {
            pairing.placed_changes = sides[0].placed_changes;
            pairing.placed_slowdown = tl_median_of(&set->arena, &sides[0].placed_ns) / old->value;
        }
        TL_APPEND(&set->arena, &set->pairings, pairing);
    }
}

static void summarise_samples(const tl_whole_command *command)
{
    TL_EACH(figure, &command->result->per_step)
        if (is_timed(figure))
            tl_figure_reduce(&command->run->arena, figure, TL_NOISY_SAMPLES, NULL);
    tl_figure *time = TL_FIND(&command->result->per_step, TL_METRIC_TIME);
    for (size_t i = 0; time && i < time->samples.count; i++)
        time->best = fmin(time->best, time->samples.items[i]);
}

static int count_all(const tl_command_set *set, const tl_suite *settings, tally_error *err)
{
    const tl_bench_options *options = settings->options;
    /* A whole command may be long, so it is simulated only on request. */
    bool simulates = tl_bench_asks_to_simulate(options);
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

static void summarise(tl_command_set *set, const tl_bench_options *options)
{
    tl_progress_clear();
    TL_EACH(command, &set->commands)
        summarise_samples(command);
    set->pairings.count = 0;
    for (size_t i = 0; set->has_sides && i < set->commands.count; i += 2)
        pair_samples(set, &set->commands.items[i], options);
    for (size_t side = 0; side < group_size(set); side++)
        finish_run(set, &set->runs[side], &set->commands.items[side], options->label);
    tl_rank_commands(set);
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
    if (time_all(set, options, err) || count_all(set, &settings, err)) {
        tl_progress_clear();
        return err->code;
    }
    summarise(set, options);
    add_warnings(set);
    return set->arena.failed ? tl_no_memory(err) : 0;
}

static int time_further_look(tl_command_set *set, const tl_whole_command sides[2],
                             tl_further_look look, const tl_bench_options *options,
                             tally_error *err)
{
    for (size_t pairs = look.amount * sides[0].looks.first_pairs;
         pairs && is_live(set, sides) && tl_monotonic_ns() < look.end_ns; pairs--)
        if (run_group(set, sides, options, true, err) != 0)
            return err->code;
    return 0;
}

static int time_placements(tl_command_set *set, tl_whole_command sides[2], tl_further_look look,
                           tally_error *err)
{
    tl_looks *looks = &sides[0].looks;
    /* Whoever asked for times alone does not expect their commands to run any more. */
    if (!TL_FIND(&sides[0].result->per_step, TL_METRIC_INSTRUCTIONS))
        looks->why_unplaced = "that takes the translator, which --metrics has left out";
    for (size_t pairs = look.amount;
         pairs && !looks->why_unplaced && tl_monotonic_ns() < look.end_ns; pairs--) {
        uint64_t seed = (uint64_t)random() + 1;
        double ns[2] = {NAN, NAN};
        for (size_t i = 0, side = (size_t)random() % 2; i < 2; i++, side = !side)
            if (tl_command_time_placed(set, &sides[side], seed, &ns[side], &looks->why_unplaced,
                                       err))
                return err->code;
        if (looks->why_unplaced)
            break;
        TL_APPEND(&set->arena, &sides[0].placed_changes, tl_cost_change(ns[0], ns[1], "ns"));
        TL_APPEND(&set->arena, &sides[0].placed_ns, ns[0]);
    }
    return 0;
}

int tl_interleave_commands_further(tl_command_set *set, const tl_bench_options *options,
                                   const tl_comparison *comparison, bool *has_more,
                                   tally_error *err)
{
    int status = 0;
    *has_more = false;
    for (size_t i = 0; i < set->commands.count && !status; i += 2) {
        tl_whole_command *sides = &set->commands.items[i];
        if (!is_live(set, sides))
            continue;
        tl_further_look look =
            tl_further_look_begin(&sides[0].looks, comparison, sides[0].result->name, options,
                                  fmax(budget_seconds(options), USUAL_SECONDS));
        if (look.need == TL_NEEDS_NOTHING)
            continue;
        *has_more = true;
        tl_progress_show(1, look.activity, sides[1].name);
        status = look.need == TL_NEEDS_PAIRS ? time_further_look(set, sides, look, options, err)
                                             : time_placements(set, sides, look, err);
    }
    summarise(set, options);
    return status;
}
