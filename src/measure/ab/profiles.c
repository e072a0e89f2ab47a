#include "measure/ab/profiles.h"

#include "core/base/monotonic.h"
#include "core/base/strings.h"
#include "core/json/copy.h"
#include "core/run/sites.h"
#include "measure/record/watcher.h"
#include "measure/suite/passes.h"
#include "measure/suite/progress.h"
#include "measure/suite/runner.h"
#include "runtime/stacks/harvest.h"
#include <math.h>
#include <string.h>

/* Each side is sampled for about this long, which gives some 2,000 samples. */
#define SAMPLING_NS 5e8
enum { SAMPLE_PERIOD_NS = 250000, MOST_BATCHES = 200, MOST_COMMAND_RUNS = 10, MOST_STACKS = 500 };

#define UNSAMPLED "CPU samples are missing: %s"

/* Whether it is a time that moved, and no count moved the same way by a good part as much. */
static bool needs_samples(const tl_comparison *comparison, const tl_change_row *row)
{
    enum { TELLING_PART = 3 };
    if (!tl_row_has_moved(row) || strcmp(row->unit, "ns") != 0)
        return false;
    TL_EACH(other, &comparison->rows) {
        bool is_count = !strcmp(other->metric, TL_METRIC_INSTRUCTIONS) ||
                        !strcmp(other->metric, TL_METRIC_SIM_CYCLES);
        if (is_count && !tl_compare_text(other->name, row->name) &&
            tl_row_is(other, row->verdict) &&
            !(fabs(other->change) * TELLING_PART < fabs(row->change)))
            return false;
    }
    return true;
}

/* Adds a recording's stacks to a benchmark, without the worker's own frames and samples. */
static void keep_samples(tl_arena *arena, tl_run_benchmark *benchmark, const tl_run_cpu *cpu)
{
    for (size_t i = 0; cpu && i < cpu->stacks.count; i++) {
        tl_run_site stack = cpu->stacks.items[i];
        for (size_t depth = 0; depth < stack.frames.count; depth++) {
            const char *module = stack.frames.items[depth].module;
            if (tl_starts_with(module, "libtally-bench")) {
                stack.frames.count = depth;
                stack.truncated = false;
            }
        }
        tl_shape_detach(&tl_site_shape, &stack, arena, true);
        if (stack.frames.count && strcmp(stack.frames.items->function, TL_OUR_WORK) != 0)
            TL_APPEND(arena, &benchmark->samples, stack);
    }
}

static void settle_samples(tl_arena *arena, tl_run_benchmark *benchmark, double steps)
{
    TL_EACH(stack, &benchmark->samples)
        stack->time /= steps;
    tl_sites_trim(arena, &benchmark->samples, MOST_STACKS);
}

/* Runs batches of the usual size, since steps may build up state, or else longer ones. Returns how
 * many steps there were. */
static double run_batches(tl_runner *runner)
{
    const tl_pace *pace = &runner->trial->pace;
    double batches = ceil(SAMPLING_NS / fmax(pace->batch_ns, 1));
    bool is_set = pace->fixed_batch || runner->trial->suite->options->steps;
    uint64_t longer = is_set ? 1 : (uint64_t)ceil(batches / MOST_BATCHES);
    double steps = 0;
    for (uint64_t i = 0; i < MOST_BATCHES && (double)(i * longer) < batches; i++) {
        tl_runner_order(runner, (tl_batch_order){.steps = pace->steps * longer});
        steps += (double)(pace->steps * longer);
    }
    return tl_runner_run(runner, false) ? steps : 0;
}

static void sample_benchmark(tl_trial *trial)
{
    tl_suite *suite = trial->suite;
    tl_arena *arena = &suite->run->arena;
    tl_recording recording = {.cpu_period = SAMPLE_PERIOD_NS};
    char *const *environment = suite->target.environment;
    tl_child recorded = {.environment = environment};
    tl_run run;
    tl_runner runner = {0};
    tl_run_init(&run);
    if (tl_recording_prepare(&recording, &recorded, &runner.failure) == 0 &&
        tl_watcher_start(&recording, &runner.failure) == 0) {
        suite->target.environment = recorded.environment;
        double steps =
            tl_runner_start(&runner, trial, TL_TIMED_PASS, NULL) ? run_batches(&runner) : 0;
        uint64_t pid = (uint64_t)runner.connection.child.pid;
        tl_runner_stop(&runner);
        suite->target.environment = environment;
        recording.census = (tl_census){&recording.arena, pid, .ended = tl_monotonic_ns()};
        tl_recording_collect(&recording, trial->name, &run);
        keep_samples(arena, trial->result, steps > 0 ? run.stacks.cpu : NULL);
        settle_samples(arena, trial->result, steps);
    }
    if (runner.failure.code || (run.stacks.cpu && run.stacks.cpu->missing))
        TL_APPEND_FORMAT(arena, &trial->result->warnings, UNSAMPLED,
                         runner.failure.code ? runner.failure.message : run.stacks.cpu->missing);
    tl_run_free(&run);
    tl_recording_close(&recording);
}

static void profile_trial(tl_suite *suite, const tl_comparison *comparison,
                          const tl_change_row *row, bool is_first)
{
    tl_trial *trial = tl_trial_find(suite, row->name);
    if (!trial || !tl_trial_is_live(trial))
        return;
    tl_progress_show(1, "looking into", trial->name);
    if (is_first)
        tl_pass_spans(trial);
    tl_pass_code(trial);
    if (tl_run_traits(suite->run, row->metric).breakdown == TL_BY_ALLOCATION_SITE &&
        !trial->result->sites.count)
        tl_pass_sites(trial);
    if (!strcmp(row->metric, TL_METRIC_TIME) && needs_samples(comparison, row) &&
        !suite->options->no_fork && !trial->listed->manual_time)
        sample_benchmark(trial);
}

void tl_profile_changes(tl_suite *old, tl_suite *new, const tl_comparison *comparison)
{
    const char *latest = NULL;
    TL_EACH(row, &comparison->rows) {
        /* No line of the code is to blame for where the linker put it. */
        bool is_placement = !tl_compare_text(row->cleared_by, TL_CLEARED_BY_LAYOUT);
        if (tl_row_has_moved(row) && !tl_row_only_explains(row) && !is_placement) {
            profile_trial(old, comparison, row, row->name != latest);
            profile_trial(new, comparison, row, row->name != latest);
            latest = row->name;
        }
    }
    tl_progress_clear();
}

/* Adds the samples of one run. Returns why there are none, or NULL. */
static const char *sample_run(const tl_command_set *set, const tl_whole_command *command)
{
    tl_arena *arena = &command->run->arena;
    tl_recording recording = {.cpu_period = SAMPLE_PERIOD_NS};
    tl_child child = {.command = command->argv, .role = TL_CHILD_OWNED};
    tally_error err;
    tl_run run;
    tl_run_init(&run);
    const char *why = NULL;
    if (tl_fixture_enter(&command->fixture, &child, &err) ||
        tl_fixture_leave(&command->fixture, tl_recording_run(&recording, &child, &run, &err), &err))
        why = err.message;
    else if (child.signal || (child.exit_status && !set->options->ignore_failure))
        why = tl_fixture_failure(&command->fixture, &child, arena);
    else if (run.stacks.cpu && run.stacks.cpu->missing)
        why = run.stacks.cpu->missing;
    else
        keep_samples(arena, command->result, run.stacks.cpu);
    why = tl_arena_copy(arena, why);
    tl_run_free(&run);
    tl_recording_close(&recording);
    return why;
}

static void sample_command(const tl_command_set *set, const tl_whole_command *command,
                           double run_ns)
{
    const char *why = NULL;
    double runs = 0;
    while (runs < fmin(SAMPLING_NS / run_ns, MOST_COMMAND_RUNS) &&
           !(why = sample_run(set, command)))
        runs++;
    if (why)
        TL_APPEND_FORMAT(&command->run->arena, &command->result->warnings, UNSAMPLED, why);
    settle_samples(&command->run->arena, command->result, runs);
}

void tl_profile_commands(const tl_command_set *set, const tl_comparison *comparison)
{
    TL_EACH(row, &comparison->rows) {
        if (strcmp(row->metric, TL_METRIC_TIME) != 0 || !needs_samples(comparison, row))
            continue;
        TL_EACH(command, &set->commands) {
            /* Whoever asked for times alone does not expect their commands to run any more. */
            if (strcmp(command->result->name, row->name) != 0 ||
                !TL_FIND(&command->result->per_step, TL_METRIC_INSTRUCTIONS))
                continue;
            tl_progress_show(1, "looking into", command->name);
            sample_command(set, command, command->run == set->runs ? row->old : row->new);
        }
    }
    tl_progress_clear();
}
