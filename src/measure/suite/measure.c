/* The order of the passes, and how the time budget is spent. */
#include "core/base/monotonic.h"
#include "measure/suite/crowding.h"
#include "measure/suite/passes.h"
#include "measure/suite/progress.h"
#include "measure/suite/slow_spells.h"
#include "measure/suite/timing.h"
#include "runtime/process/baseline.h"
#include <math.h>
#include <string.h>

#define USUAL_BUDGET_NS 2e8

/* A batch takes this long, or less where the fewest workers would otherwise overrun the budget. */
#define BATCH_NS 1e6
#define SHORTEST_BATCH_NS 1e5
enum { LEAST_BATCHES_IN_A_BUDGET = 100 };

/* How long the machine's full speed is waited for, in budgets. A short budget waits less. */
#define PATIENCE 2

enum { LEAST_BATCHES = 4, MOST_BATCHES = 2000, WORKERS_PER_BASELINE = 6 };

static double budget_ns(const tl_suite *suite)
{
    return suite->options->time > 0 ? suite->options->time * 1e9 : USUAL_BUDGET_NS;
}

static double batch_ns(const tl_suite *suite)
{
    return TL_MIN(TL_MAX(budget_ns(suite) / LEAST_BATCHES_IN_A_BUDGET, SHORTEST_BATCH_NS),
                  BATCH_NS);
}

/* Up to 1, for a budget that is the usual one or longer. */
static double share_of_usual_budget(const tl_suite *suite)
{
    return TL_MIN(budget_ns(suite) / USUAL_BUDGET_NS, 1);
}

static bool wants_time_alone(const tl_suite *suite)
{
    return suite->options->metrics && strcmp(suite->options->metrics, TL_METRIC_TIME) == 0;
}

/* The budget, in seconds, at which the long pass takes its usual time. Time alone on a short budget
 * asks for the quickest answer, and raising this has the pass shrink with the budget's square. */
static double long_pass_budget(const tl_suite *suite)
{
    return USUAL_BUDGET_NS / 1e9 / (wants_time_alone(suite) ? share_of_usual_budget(suite) : 1);
}

/* Each repetition that a benchmark asks for is an equal share of the workers. */
static uint64_t repetitions(const tl_trial *trial)
{
    return TL_MAX(trial->listed->repetitions, 1);
}

static uint64_t least_workers(const tl_trial *trial)
{
    return (TL_LEAST_WORKERS + repetitions(trial) - 1) / repetitions(trial) * repetitions(trial);
}

/* The time that a benchmark asks to be timed for, in place of a budget; else 0. */
static double least_timed_ns(const tl_trial *trial)
{
    bool asks = trial->listed->least_seconds > 0 && !(trial->suite->options->time > 0);
    return asks ? trial->listed->least_seconds * 1e9 * (double)repetitions(trial) : 0;
}

/* A worker that was costly to start is given a fair amount of work. */
static uint64_t batches_per_worker(const tl_trial *trial, uint64_t turns)
{
    const tl_pace *pace = &trial->pace;
    double work_ns = TL_MAX(budget_ns(trial->suite) / TL_USUAL_WORKERS, pace->start_ns / 4);
    if (least_timed_ns(trial) > 0)
        work_ns = least_timed_ns(trial) / (double)least_workers(trial) + pace->batch_ns;
    double least = pace->batch_ns > 2 * TL_LONG_BATCH_NS ? 1 : LEAST_BATCHES;
    double wanted = TL_MAX(work_ns / TL_MAX(pace->batch_ns, 1), least);
    uint64_t batches = tl_pace_whole_means(pace, (uint64_t)TL_MIN(wanted, MOST_BATCHES));
    return (batches + turns - 1) / turns * turns;
}

/* From 0 to 1. It never depends on the results so far, which would bias the interval. */
static double share_timed(const tl_trial *trial)
{
    const tl_bench_options *options = trial->suite->options;
    double workers = (double)trial->result->workers;
    if (!tl_trial_is_live(trial))
        return 1;
    if (options->reps)
        return workers / (double)TL_MAX(options->reps, repetitions(trial));
    double spent = least_timed_ns(trial) > 0
                       ? trial->timed_ns / least_timed_ns(trial)
                       : trial->spent_ns / budget_ns(trial->suite) / (double)repetitions(trial);
    return TL_MIN(TL_MIN(spent, workers / (double)least_workers(trial)), 1);
}

static void time_one_worker(tl_trial *trial, tl_spells *spells)
{
    tl_timing timing;
    tl_crowding_begin(trial);
    if (tl_timing_start(&timing, trial, NULL)) {
        uint64_t batches = batches_per_worker(trial, timing.runner.turns);
        timing.runner.request.reads_baseline = tl_spells_can_watch(trial);
        if (tl_timing_run(&timing, batches, false))
            tl_spells_add(spells, &timing.runner, batches);
    }
    tl_timing_end(&timing);
    tl_crowding_end(trial);
}

/* Times every benchmark until it has had this share of its budget. They take turns, so that a slow
 * spell of the machine falls on all of them alike. */
static void time_all(tl_suite *suite, tl_spells *spells, double share)
{
    while (!suite->options->exact && !suite->run->arena.failed) {
        tl_trial *behind = NULL;
        double least = share;
        uint64_t workers = 0;
        TL_EACH(trial, &suite->trials) {
            workers += trial->result->workers;
            if (share_timed(trial) < least) {
                least = share_timed(trial);
                behind = trial;
            }
        }
        if (behind ? workers % WORKERS_PER_BASELINE == 0 : share == 1)
            tl_baseline_measure(&suite->run->arena, &suite->run->profile);
        if (!behind)
            return;
        tl_progress_show(0.5 + 0.5 * least, "timing", behind->name);
        time_one_worker(behind, spells);
    }
}

/* Benchmarks that met too little of the machine's full speed get further workers. Only the CPU
 * baseline decides that, so it biases no interval. */
static void wait_for_full_speed(tl_suite *suite, tl_spells *spells)
{
    double each_ns = PATIENCE * share_of_usual_budget(suite) * budget_ns(suite);
    double end = (double)tl_monotonic_ns() + each_ns * (double)suite->trials.count;
    for (bool any = true; any && !suite->run->arena.failed && tl_spells_find(spells);) {
        any = false;
        TL_EACH(trial, &suite->trials) {
            if (!tl_spells_want_more(spells, trial) ||
                (double)tl_monotonic_ns() + trial->pace.start_ns + trial->pace.batch_ns > end)
                continue;
            tl_progress_show(1, "waiting for full speed for", trial->name);
            time_one_worker(trial, spells);
            any = true;
        }
    }
}

/* The counting passes are not charged to the budget. */
static void count(tl_trial *trial, tl_spells *spells)
{
    const tl_suite *suite = trial->suite;
    double spent_ns = trial->spent_ns;
    tl_pass_heap(trial);
    tl_pass_exact(trial, suite->options->detail || tl_suite_needs(suite, TL_SIMULATED_PASS));
    tl_spells_look(spells);
    tl_pass_simulation(trial, NULL);
    trial->spent_ns = spent_ns;
}

/* Counting takes far longer than timing. With the timing spread through it, one slow spell is less
 * likely to cover all of that. */
static void count_and_time(tl_suite *suite)
{
    tl_spells spells;
    tl_spells_open(&spells, suite);
    double trials = (double)suite->trials.count;
    TL_EACH(trial, &suite->trials) {
        tl_progress_show(0.5 * (double)(trial - suite->trials.items) / trials, "trying",
                         trial->name);
        tl_pass_pilot(trial, batch_ns(suite));
        tl_pass_long(trial, long_pass_budget(suite));
        tl_pace_take_means(&trial->pace);
        tl_spells_look(&spells);
    }
    TL_EACH(trial, &suite->trials) {
        double done = (double)(trial - suite->trials.items);
        time_all(suite, &spells, (done + 1) / (trials + 1));
        tl_progress_show(0.5 + 0.5 * (done + 1) / (trials + 1), "counting", trial->name);
        count(trial, &spells);
    }
    time_all(suite, &spells, 1);
    wait_for_full_speed(suite, &spells);
    tl_spells_close(&spells);
}

static void finish(tl_suite *suite)
{
    tl_suite_summarise(suite);
    tl_advise_on_benchmarks(suite);
    tl_advise_on_machine(suite);
}

void tl_suite_try_once(tl_suite *suite)
{
    TL_EACH(trial, &suite->trials) {
        trial->pace = (tl_pace){.steps = 1, .step_ns = INFINITY};
        tl_timing timing;
        if (tl_timing_start(&timing, trial, NULL))
            tl_timing_run(&timing, 1, false);
        tl_timing_end(&timing);
    }
    finish(suite);
}

void tl_suite_measure(tl_suite *suite)
{
    count_and_time(suite);
    TL_EACH(trial, &suite->trials) {
        tl_progress_show(1, "looking into", trial->name);
        if (suite->options->latency)
            tl_pass_latency(trial, budget_ns(suite) / 2);
        if (!suite->options->exact)
            tl_pass_spans(trial);
        if (suite->options->sites)
            tl_pass_sites(trial);
    }
    tl_progress_clear();
    finish(suite);
}
