/* The times of single steps, pooled over a few workers. */
#include "measure/suite/passes.h"
#include "measure/suite/runner.h"
#include <math.h>

enum { WORKERS = 3, LEAST_STEPS = 100, MOST_STEPS = 1000000 };

/* About what it takes to time one step. */
#define BRACKET_NS 100.0

static uint64_t steps_for(const tl_trial *trial, double budget_ns)
{
    const tl_pace *pace = &trial->pace;
    double each = pace->batch_ns / (double)pace->steps;
    if (pace->differential) /* a whole call, with the set-up that a long run was sized to dwarf */
        each = TL_MAX(pace->batch_ns - pace->step_ns * (double)pace->steps, 0) / 2 + pace->step_ns;
    double steps = budget_ns / WORKERS / (each + BRACKET_NS);
    double least = each > 1e7 ? TL_MAX(1e9 / each, 3) : LEAST_STEPS;
    if (trial->suite->options->steps)
        return trial->suite->options->steps;
    return (uint64_t)TL_MIN(TL_MAX(steps, least), MOST_STEPS);
}

static double percentile(const tl_latency *latency, double share)
{
    double ns = tl_histogram_quantile(&latency->histogram, share) / 1000;
    return TL_MIN(ns, latency->max);
}

void tl_pass_latency(tl_trial *trial, double budget_ns)
{
    tl_arena *arena = &trial->suite->run->arena;
    tl_latency *all = tl_shape_new(&tl_latency_shape, arena);
    if (!all || !tl_trial_is_live(trial))
        return;
    if (trial->listed->threads > 1) {
        TL_APPEND(arena, &trial->result->warnings,
                  "single steps are missing: its threads would have to wait for each other at "
                  "every step; put a span round the work instead");
        return;
    }
    uint64_t steps = steps_for(trial, budget_ns);
    for (int i = 0; i < WORKERS; i++) {
        tl_runner runner;
        tl_runner_start(&runner, trial, TL_LATENCY_PASS, NULL);
        tl_runner_order(&runner, (tl_batch_order){.steps = steps / 10 + 1});
        tl_runner_order(&runner, (tl_batch_order){.steps = steps, .weight = 1});
        const tl_latency *one = tl_runner_run(&runner, false) ? runner.reply.found->latency : NULL;
        if (one) {
            tl_histogram_merge(arena, &all->histogram, &one->histogram);
            all->max = all->max > one->max ? all->max : one->max;
        }
        tl_runner_end(&runner);
    }
    all->count = tl_histogram_count(&all->histogram);
    all->p50 = percentile(all, 0.5);
    all->p90 = percentile(all, 0.9);
    all->p99 = percentile(all, 0.99);
    trial->result->latency = all->count && tl_trial_is_live(trial) ? all : NULL;
}
