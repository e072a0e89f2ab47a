/* The order of the passes, and how the time budget is spent. */
#include "measure/suite/crowding.h"
#include "measure/suite/passes.h"
#include "measure/suite/progress.h"
#include "measure/suite/timing.h"
#include "runtime/process/baseline.h"
#include <math.h>

#define USUAL_BUDGET_NS 2e8
#define BATCH_NS 1e6

/* Six is the fewest that give a 95% interval. Many short workers beat a few long ones. */
enum { LEAST_WORKERS = 6, PLANNED_WORKERS = 60, LEAST_BATCHES = 4, MOST_BATCHES = 2000 };
enum { WORKERS_PER_BASELINE = 6 };

static double budget_ns(const tl_suite *suite)
{
    return suite->options->time > 0 ? suite->options->time * 1e9 : USUAL_BUDGET_NS;
}

/* Each repetition that a benchmark asks for is an equal share of the workers. */
static uint64_t repetitions(const tl_trial *trial)
{
    return TL_MAX(trial->listed->repetitions, 1);
}

static uint64_t least_workers(const tl_trial *trial)
{
    return (LEAST_WORKERS + repetitions(trial) - 1) / repetitions(trial) * repetitions(trial);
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
    double work_ns = TL_MAX(budget_ns(trial->suite) / PLANNED_WORKERS, pace->start_ns / 4);
    if (least_timed_ns(trial) > 0)
        work_ns = least_timed_ns(trial) / (double)least_workers(trial) + pace->batch_ns;
    double least = pace->batch_ns > 2e7 ? 1 : LEAST_BATCHES;
    double wanted = TL_MAX(work_ns / TL_MAX(pace->batch_ns, 1), least);
    uint64_t batches = tl_pace_whole_means(pace, (uint64_t)TL_MIN(wanted, MOST_BATCHES));
    return (batches + turns - 1) / turns * turns;
}

/* From 0 to 1. It never depends on the results so far, which would bias the interval. */
static double share_timed(const tl_trial *trial)
{
    const tl_bench_options *options = trial->suite->options;
    double workers = (double)trial->result->workers;
    if (!tl_trial_is_live(trial) || options->exact)
        return 1;
    if (options->reps)
        return workers / (double)TL_MAX(options->reps, repetitions(trial));
    double spent = least_timed_ns(trial) > 0
                       ? trial->timed_ns / least_timed_ns(trial)
                       : trial->spent_ns / budget_ns(trial->suite) / (double)repetitions(trial);
    return TL_MIN(TL_MIN(spent, workers / (double)least_workers(trial)), 1);
}

static void time_one_worker(tl_trial *trial)
{
    tl_timing timing;
    if (tl_timing_start(&timing, trial, NULL))
        tl_timing_run(&timing, batches_per_worker(trial, timing.runner.turns), false);
    tl_timing_end(&timing);
}

/* The benchmarks take turns, so that a slow spell of the machine falls on all of them alike. */
static void time_all(tl_suite *suite)
{
    for (unsigned round = 0; !suite->options->exact && !suite->run->arena.failed; round++) {
        tl_trial *behind = NULL;
        double least = 1;
        TL_EACH(trial, &suite->trials) {
            if (share_timed(trial) < least) {
                least = share_timed(trial);
                behind = trial;
            }
        }
        if (!behind || round % WORKERS_PER_BASELINE == 0)
            tl_baseline_measure(&suite->run->arena, &suite->run->profile);
        if (!behind)
            return;
        tl_progress_show(0.3 + 0.7 * least, "timing", behind->name);
        tl_crowding_begin(behind);
        time_one_worker(behind);
        tl_crowding_end(behind);
    }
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
    tl_suite_finish(suite);
}

void tl_suite_measure(tl_suite *suite)
{
    double weight = (suite->options->exact ? 1 : 0.3) / (double)TL_MAX(suite->trials.count, 1);
    TL_EACH(trial, &suite->trials) {
        tl_progress_show(weight * (double)(trial - suite->trials.items), "counting", trial->name);
        tl_pass_pilot(trial, BATCH_NS);
        tl_pass_long(trial, USUAL_BUDGET_NS / 1e9);
        tl_pace_take_means(&trial->pace);
        tl_pass_heap(trial);
        tl_pass_exact(trial, suite->options->detail || tl_suite_needs(suite, TL_SIMULATED_PASS));
        tl_pass_simulation(trial, NULL);
    }
    time_all(suite);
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
    tl_suite_finish(suite);
}
