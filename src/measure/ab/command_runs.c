#include "measure/ab/command_runs.h"

#include "core/base/monotonic.h"
#include "core/run/reduce.h"
#include "measure/exact/translated.h"
#include "measure/stat/metered.h"
#include <math.h>

enum { EXACT_REPEATS = 3 };

/* Says how the run that has just ended failed, or gives NULL. */
static const char *failure_of(const tl_command_set *set, const tl_whole_command *command,
                              const tl_child *child)
{
    tl_arena *arena = &command->run->arena;
    bool is_ignored = set->options->ignore_failure && !child->signal;
    if (!child->exit_status || (is_ignored && command->result->warnings.count))
        return NULL;
    const char *how = tl_fixture_failure(&command->fixture, child, arena);
    if (is_ignored)
        TL_APPEND_FORMAT(arena, &command->result->warnings, "a run %s", how);
    return is_ignored ? NULL : how;
}

static void fail(const tl_whole_command *command, const tl_child *child, const char *how)
{
    command->result->error = tl_arena_format(
        &command->run->arena, "%s; %s", how,
        child->signal ? "run it alone to see why" : "if that is expected, pass --ignore-failure");
}

int tl_command_run(const tl_command_set *set, const tl_whole_command *command, const char *metrics,
                   bool kernel, tally_error *err)
{
    tl_child child = {.command = command->argv, .role = TL_CHILD_OWNED};
    command->run->totals.count = 0;
    if (tl_fixture_enter(&command->fixture, &child, err) ||
        tl_fixture_leave(&command->fixture,
                         tl_metered_run(&child, metrics, kernel, command->run, err), err))
        return err->code;
    const char *how = failure_of(set, command, &child);
    if (how)
        fail(command, &child, how);
    return 0;
}

static tl_figure *figure_for(const tl_whole_command *command, const char *name)
{
    tl_figure *figure = TL_FIND(&command->result->per_step, name);
    if (!figure && (figure = tl_shape_push(&tl_figure_shape, &command->run->arena,
                                           &command->result->per_step)))
        figure->name = name;
    return figure;
}

void tl_command_keep_totals(const tl_whole_command *command)
{
    command->result->workers++;
    TL_EACH(total, &command->run->totals) {
        tl_figure *figure = isnan(total->value) ? NULL : figure_for(command, total->name);
        if (figure)
            TL_APPEND(&command->run->arena, &figure->samples, total->value);
    }
}

/* A ratio of the translator's counts has only the value that their medians give. */
static void add_simulated_ratios(const tl_whole_command *command)
{
    tl_arena *arena = &command->run->arena;
    TL_EACH(metric, &command->run->metrics) {
        tl_figure *figure =
            metric->simulated && metric->numerator ? figure_for(command, metric->name) : NULL;
        if (figure) {
            TL_APPEND(arena, &figure->samples, tl_run_total(command->run, metric->name));
            tl_figure_reduce(arena, figure, TL_COUNTED_SAMPLES, NULL);
        }
    }
}

/* The translator looks at the program from here, and the child from its own directory. */
static const char *program_of(const tl_whole_command *command)
{
    const char *program = command->argv[0], *directory = command->fixture.place.directory;
    return directory && program[0] != '/' && strchr(program, '/')
               ? tl_arena_format(&command->run->arena, "%s/%s", directory, program)
               : program;
}

static int count_once(const tl_command_set *set, const tl_whole_command *command,
                      tl_exact_options options, tl_translated *counted, tally_error *err)
{
    tl_child child = {.command = command->argv, .role = TL_CHILD_OWNED};
    if (tl_fixture_enter(&command->fixture, &child, err) != 0)
        return err->code;
    child.translated = tl_translated_prepare(counted, command->run, program_of(command), options);
    int status = child.translated ? tl_child_run(&child, err) : 0;
    tl_translated_collect(counted, command->run);
    if (tl_fixture_leave(&command->fixture, status, err) != 0)
        return err->code;
    /* The counts of a run that gave up early are not the command's. */
    const char *how = failure_of(set, command, &child);
    if (how && !command->result->workers)
        fail(command, &child, how);
    if (how)
        counted->missing = tl_arena_format(&command->run->arena, "under the translator it %s", how);
    return 0;
}

int tl_command_count(const tl_command_set *set, const tl_whole_command *command,
                     tl_exact_options options, tally_error *err)
{
    tl_run *run = command->run;
    tl_translated counted = {0};
    for (int i = 0; i < EXACT_REPEATS && !counted.missing; i++)
        if (count_once(set, command, options, &counted, err) != 0)
            return err->code;
    run->totals.count = 0;
    tl_translated_record(&counted, run);
    for (int i = 0; i < TL_SIM_COUNTS; i++) {
        const tl_traits *metric = tl_translated_metric(&counted, i);
        tl_figure *figure = metric ? figure_for(command, metric->name) : NULL;
        if (figure) {
            const tl_reals none = {0};
            figure->samples = counted.missing ? none : counted.counts[i];
            figure->why = counted.missing;
            tl_figure_reduce(&run->arena, figure, TL_COUNTED_SAMPLES,
                             tl_exact_hint_text(counted.hints));
        }
    }
    add_simulated_ratios(command);
    command->result->threaded = counted.hints & TL_HINT_THREADS;
    command->result->exact = run->exact;
    run->exact = NULL;
    return 0;
}

int tl_command_time_placed(const tl_command_set *set, const tl_whole_command *command,
                           uint64_t seed, double *ns, const char **why, tally_error *err)
{
    tl_arena *arena = &command->run->arena;
    /* At the machine's own level, it chooses the code that it ran natively. */
    tl_exact_options options = {.level = TL_CPU_NATIVE, .placement_seed = seed};
    tl_exact_launch launch;
    tl_child child = {.command = command->argv, .role = TL_CHILD_OWNED, .translated = &launch};
    if (tl_fixture_enter(&command->fixture, &child, err) != 0)
        return err->code;
    if (tl_exact_prepare(&launch, program_of(command), &options) != 0) {
        *why = tl_arena_copy(arena, launch.why);
        return tl_fixture_leave(&command->fixture, 0, err);
    }
    int status = tl_child_fork(&child, err);
    uint64_t started_ns = tl_monotonic_ns();
    status = status ? status : tl_child_run(&child, err);
    *ns = (double)(tl_monotonic_ns() - started_ns);
    tl_exact_release(&launch);
    status = tl_fixture_leave(&command->fixture, status, err);
    const char *how = status ? NULL : failure_of(set, command, &child);
    if (how)
        *why = tl_arena_format(arena, "under the translator it %s", how);
    return status;
}
