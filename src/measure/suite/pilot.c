/* The pilot pass is a trial run that gives no figures. It finds whether the benchmark uses
 * TALLY_LOOP or tally_steps, and how many steps a batch needs to be timed well. */
#include "core/base/monotonic.h"
#include "measure/suite/passes.h"
#include "measure/suite/runner.h"
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What takes this long is run only once. Steps that take the second are counted over ten, and not a
 * hundred. */
#define VERY_SLOW_NS 1e8
#define SLOW_STEP_NS 2e6

/* How long a count may go on, in search of a cost that few steps pay. */
#define FAR_NS 8e6
enum { MOST_FAR_STEPS = 100000 };

/* Threads wake one by one, and the scheduler takes milliseconds to spread them out. */
#define THREADED_BATCH_NS 2e7

/* Pauses and set-ups may stretch a batch to this many times its target. */
enum { MOST_STRETCH = 10 };

enum { LONGEST_LAST_WORDS = 512 };

/* The best times, in ns, that one number of steps was seen to take. */
typedef struct pilot_sample {
    double time, wall; /* measured and elapsed, for what the steps added */
    double whole_wall, step_wall;
    uint64_t steps;
} pilot_sample;

static double time_of(const tl_batch *batch)
{
    return batch->values.items[TL_TIME_SLOT];
}

static void note_first_call(const tl_runner *runner)
{
    tl_trial *trial = runner->trial;
    if (runner->call && !trial->pilot_call)
        trial->pilot_call = tl_call_report_copy(&trial->suite->run->arena, runner->call);
}

/* Runs the steps twice and keeps the faster, unless once has already taken long. */
static bool try_steps(tl_runner *runner, uint64_t steps, const tl_batch *fixed, pilot_sample *best)
{
    *best = (pilot_sample){INFINITY, INFINITY, INFINITY, .steps = steps};
    for (int i = 0; i < 2 && (!i || best->wall < VERY_SLOW_NS); i++) {
        tl_runner_order(runner, (tl_batch_order){.steps = fixed ? steps + 1 : steps});
        runner->request.later_steps = i ? 0 : steps;
        if (!tl_runner_run(runner, true))
            return false;
        note_first_call(runner);
        const tl_batch *batch = runner->reply.batches.items;
        best->time = TL_MIN(best->time, time_of(batch) - (fixed ? time_of(fixed) : 0));
        best->wall = TL_MIN(best->wall, batch->wall - (fixed ? fixed->wall : 0));
        best->whole_wall = TL_MIN(best->whole_wall, batch->wall + (fixed ? fixed->wall : 0));
        best->steps = fixed ? steps : batch->steps;
    }
    return true;
}

/* Finds the part of a tally_steps run that is not steps, and how long a run must be to dwarf the
 * noise in it. */
static bool find_fixed_part(tl_runner *runner, tl_batch *fixed, double *target_ns)
{
    int repeats = runner->reply.batches.items[0].wall > VERY_SLOW_NS ? 1 : 3;
    for (int i = 0; i < repeats; i++)
        tl_runner_order(runner, (tl_batch_order){.steps = 1});
    if (!tl_runner_run(runner, true))
        return false;
    double slowest = 0;
    *fixed = runner->reply.batches.items[0];
    TL_EACH(batch, &runner->reply.batches) {
        slowest = TL_MAX(slowest, time_of(batch));
        if (time_of(batch) < time_of(fixed))
            *fixed = *batch;
    }
    enum { LEAST_SET_UPS = 2, MOST_SET_UPS = 8, TIMES_THE_NOISE = 50 };
    double cost = time_of(fixed),
           wanted = TL_MAX(LEAST_SET_UPS * cost, TIMES_THE_NOISE * (slowest - cost));
    *target_ns =
        TL_MAX(*target_ns, TL_MIN(wanted, cost > VERY_SLOW_NS ? cost : MOST_SET_UPS * cost));
    return true;
}

/* The number of steps that the user has fixed, or 0. */
static uint64_t set_steps(const tl_trial *trial)
{
    uint64_t batch = trial->pace.fixed_batch;
    return trial->pace.differential && batch ? batch - 1 : trial->suite->options->steps;
}

/* Raises the number of steps until a batch takes at least half of `target_ns`. `fixed` is the short
 * run of a tally_steps benchmark, or NULL. */
static bool find_batch_size(tl_runner *runner, const tl_batch *fixed, double target_ns,
                            pilot_sample *seen)
{
    /* Timing has to wait for the set number of steps, but nothing else needs to. */
    uint64_t set = set_steps(runner->trial),
             steps = runner->trial->suite->options->exact || !set ? 1 : set;
    double patience = MOST_STRETCH * target_ns;
    pilot_sample first = {0};
    while (try_steps(runner, steps, fixed, seen)) {
        /* The first wall time may hold a set-up, which more steps would not lengthen. */
        first = first.steps ? first : *seen;
        double stretch = TL_MAX(seen->wall - first.wall, 0);
        seen->step_wall = seen->steps > first.steps ? stretch / (double)(seen->steps - first.steps)
                                                    : seen->wall / (double)seen->steps;
        double progress = TL_MAX(seen->time / target_ns, stretch / TL_MAX(patience, first.wall));
        if (set || progress >= 0.5 || (double)seen->steps >= TL_MOST_STEPS)
            return true;
        double factor = progress > 0.1 ? 1 / progress : 10;
        if (seen->steps == first.steps && first.wall > patience)
            factor = 2;
        steps = (uint64_t)TL_MIN((double)seen->steps * factor, TL_MOST_STEPS);
    }
    return false;
}

/* The tiers are far apart, so that the count seldom depends on the machine. */
static uint64_t repeatable_steps(const tl_trial *trial, const pilot_sample *seen)
{
    if (trial->pace.fixed_batch && !trial->pace.differential)
        return trial->pace.fixed_batch;
    if (set_steps(trial))
        return set_steps(trial);
    uint64_t group = TL_MAX(trial->pace.group, 1);
    double group_ns = seen->step_wall * (double)group;
    if (group_ns < SLOW_STEP_NS)
        return group * TL_USUAL_COUNTED_STEPS;
    return group_ns < VERY_SLOW_NS ? group * 10 : group;
}

/* A power of ten, so that the figures stay round. */
static uint64_t far_steps(const tl_trial *trial, const pilot_sample *seen)
{
    double step_wall = TL_MAX(seen->step_wall, seen->time / (double)seen->steps);
    uint64_t steps = trial->pace.counted_steps;
    while (!trial->pace.fixed_batch && !set_steps(trial) && steps < MOST_FAR_STEPS &&
           10 * (double)steps * step_wall <= FAR_NS)
        steps *= 10;
    return steps;
}

static void find_pace(tl_runner *runner, double target_ns)
{
    tl_pace *pace = &runner->trial->pace;
    tl_runner_order(runner, (tl_batch_order){.steps = 1});
    runner->request.later_steps = 2; /* the first step is cold, and the next two are tried */
    if (!tl_runner_run(runner, true))
        return;
    const char *form = runner->reply.found->form;
    pace->differential = form && strcmp(form, TL_STEPS_FORM) == 0;
    pace->fixed_batch = runner->reply.fixed_batch;
    pace->group = pace->fixed_batch ? 0 : runner->reply.batches.items[0].steps;
    pace->start_ns = (double)(tl_monotonic_ns() - runner->started_ns);
    tl_batch fixed = {0};
    pilot_sample seen;
    if ((pace->differential && !find_fixed_part(runner, &fixed, &target_ns)) ||
        !find_batch_size(runner, pace->differential ? &fixed : NULL, target_ns, &seen))
        return;
    pace->steps = seen.steps;
    pace->step_ns = TL_MAX(seen.time, 0) / (double)seen.steps;
    pace->step_wall_ns = TL_MAX(seen.step_wall, pace->step_ns);
    pace->batch_ns = seen.whole_wall;
    pace->counted_steps = repeatable_steps(runner->trial, &seen);
    pace->far_steps = far_steps(runner->trial, &seen);
    runner->trial->result->form = pace->differential ? TL_STEPS_FORM : TL_LOOP_FORM;
    if (tl_runner_run(runner, false))
        pace->empty_step_ns = runner->reply.empty_step;
    note_first_call(runner);
}

/* Returns the signal that the worker died of, or 0. */
static int run_pilot(tl_trial *trial, double batch_ns)
{
    tl_runner runner;
    if (tl_runner_start(&runner, trial, TL_TIMED_PASS, NULL))
        find_pace(&runner, batch_ns);
    tl_runner_end(&runner);
    return runner.failure.code ? runner.connection.child.signal : 0;
}

/* The last two lines of a file, as one. An uncaught C++ exception takes that many. */
static const char *last_lines(int fd, tl_arena *arena)
{
    char text[LONGEST_LAST_WORDS];
    off_t size = lseek(fd, 0, SEEK_END), most = sizeof text - 1;
    ssize_t length = pread(fd, text, (size_t)most, size > most ? size - most : 0);
    while (length > 0 && text[length - 1] == '\n')
        length--;
    text[TL_MAX(length, 0)] = '\0';
    char *last = strrchr(text, '\n');
    if (!last)
        return tl_arena_copy(arena, text);
    *last++ = '\0';
    const char *before = strrchr(text, '\n');
    return tl_arena_format(arena, "%s %s", before ? before + 1 : text, last + strspn(last, " "));
}

/* An uncaught exception or a failed assertion says why on stderr, which a saved run or a comment on
 * a pull request would lack. So a benchmark that aborts runs once more, with stderr in a file. */
static void add_last_words(tl_trial *trial, double batch_ns)
{
    tl_suite *suite = trial->suite;
    const char *error = trial->result->error, *words = NULL;
    FILE *file = tmpfile();
    if (!file)
        return;
    suite->target.errors = fileno(file);
    trial->result->error = NULL;
    if (suite->target.errors > STDERR_FILENO && run_pilot(trial, batch_ns) == SIGABRT)
        words = last_lines(suite->target.errors, &suite->run->arena);
    suite->target.errors = 0;
    fclose(file);
    trial->result->skipped = NULL;
    trial->result->error =
        words && *words ? tl_arena_format(&suite->run->arena, "%s. It said: %s", error, words)
                        : error;
}

void tl_pass_pilot(tl_trial *trial, double batch_ns)
{
    if (trial->listed->threads > 1) /* a batch's time is divided among its threads */
        batch_ns = TL_MAX(batch_ns, THREADED_BATCH_NS / (double)trial->listed->threads);
    if (run_pilot(trial, batch_ns) == SIGABRT)
        add_last_words(trial, batch_ns);
}
