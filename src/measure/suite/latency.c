/* The times of single steps, pooled over a few workers. */
#include "measure/suite/passes.h"
#include "measure/suite/runner.h"
#include <math.h>

enum { WORKERS = 3, LEAST_STEPS = 100, MOST_STEPS = 1000000 };

/* Slow steps get about a second, however few that makes, down to this many. */
enum { LEAST_SLOW_STEPS = 3 };

/* About what it takes to time one step. */
#define BRACKET_NS 100.0

static uint64_t steps_for(const tl_trial *trial, double budget_ns)
{
    const tl_pace *pace = &trial->pace;
    double each = pace->batch_ns / (double)pace->steps;
    if (pace->differential) /* a whole call, with the set-up that a long run was sized to dwarf */
        each = TL_MAX(pace->batch_ns - pace->step_ns * (double)pace->steps, 0) / 2 + pace->step_ns;
    double steps = budget_ns / (each + BRACKET_NS);
    double least = each > TL_LONG_BATCH_NS ? TL_MAX(1e9 / each, LEAST_SLOW_STEPS) : LEAST_STEPS;
    least = TL_MAX(least, (double)pace->mean_steps);
    if (trial->suite->options->steps)
        return trial->suite->options->steps;
    return (uint64_t)TL_MIN(TL_MAX(steps, least), MOST_STEPS);
}

tl_latency tl_latency_worker(tl_trial *trial, double budget_ns)
{
    static const char threaded[] = "single steps are missing: its threads would have to wait for "
                                   "each other at every step; put a span round the work instead";
    tl_arena *arena = &trial->suite->run->arena;
    tl_latency one = {0};
    if (trial->listed->threads > 1)
        tl_strings_add_once(arena, &trial->result->warnings, threaded);
    if (trial->listed->threads > 1 || !tl_trial_is_live(trial))
        return (tl_latency){.p50 = NAN, .p90 = NAN, .p99 = NAN};
    uint64_t steps = steps_for(trial, budget_ns);
    tl_runner runner;
    tl_runner_start(&runner, trial, TL_LATENCY_PASS, NULL);
    tl_runner_order(&runner, (tl_batch_order){.steps = steps / 10 + 1});
    tl_runner_order(&runner, (tl_batch_order){.steps = steps, .weight = 1});
    if (tl_runner_run(&runner, false) && runner.reply.found->latency)
        one = *runner.reply.found->latency;
    one.count = tl_histogram_count(&one.histogram);
    tl_latency_settle(&one);
    if (one.count)
        tl_latency_merge(arena, &trial->result->latency, &one);
    one.histogram = (tl_histogram){0}; /* it ends with the runner */
    if (!tl_runner_end(&runner))
        trial->result->latency = NULL;
    return one;
}

void tl_pass_latency(tl_trial *trial, double budget_ns)
{
    for (int i = 0; i < WORKERS; i++)
        tl_latency_worker(trial, budget_ns / WORKERS);
}
