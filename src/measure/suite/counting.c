/* The repeatable figures: each from a fresh worker and set-up, at a recorded number of steps. */
#include "core/run/from_exact.h"
#include "measure/suite/passes.h"
#include "measure/suite/runner.h"
#include <math.h>
#include <string.h>

/* Two runs that agree are taken as steady. Otherwise a few more give the range. */
enum { LEAST_REPEATS = 2, MOST_REPEATS = 5 };

/* Every plan starts with a step that is not counted, to get lazy initialisation over with.
 * Returns whether it ends with a short run and a long one. */
static bool order_batches(tl_runner *runner, bool cancel_brackets)
{
    const tl_pace *pace = &runner->trial->pace;
    tl_runner_order(runner, (tl_batch_order){.steps = 1});
    if (!pace->differential && (pace->fixed_batch || !cancel_brackets)) {
        tl_runner_order(runner, (tl_batch_order){.steps = pace->counted_steps, .weight = 1});
        return false;
    }
    tl_runner_order(runner, (tl_batch_order){.steps = 1, .weight = -1});
    if (!pace->differential)
        tl_runner_order(runner, (tl_batch_order){.steps = 1, .fresh = true});
    tl_runner_order(runner, (tl_batch_order){.steps = pace->counted_steps + 1, .weight = 1});
    return true;
}

static void count(tl_runner *runner, bool cancel_brackets, bool looks_far)
{
    tl_trial *trial = runner->trial;
    bool differs = order_batches(runner, cancel_brackets);
    const tl_pace *pace = &trial->pace;
    looks_far &= pace->far_steps > pace->counted_steps;
    if (looks_far)
        tl_runner_order(runner, (tl_batch_order){.steps = pace->far_steps + pace->differential});
    if (!tl_suite_needs(trial->suite, runner->pass) || !tl_runner_run(runner, false))
        return;
    const tl_batch *all = runner->reply.batches.items,
                   *last = all + runner->reply.batches.count - 1 - looks_far;
    for (size_t i = 0; i < trial->suite->slots.count; i++) {
        const tl_slot *slot = &trial->suite->slots.items[i];
        if (!tl_slot_is_in(slot, runner->pass))
            continue;
        TL_APPEND(&trial->suite->run->arena, &trial->series[i].samples,
                  tl_cost_per_step(slot, i, last, differs ? &all[1] : NULL));
        if (looks_far)
            trial->series[i].far_cost =
                tl_cost_per_step(slot, i, last + 1, pace->differential ? &all[1] : NULL);
        trial->series[i].coverage = TL_MIN(trial->series[i].coverage, last->coverage.items[i]);
    }
}

static bool needs_repeat(const tl_trial *trial, const char *pass, int done)
{
    bool counted = false, varied = false;
    for (size_t i = 0; i < trial->suite->slots.count; i++) {
        const tl_reals *samples = &trial->series[i].samples;
        if (!tl_slot_is_in(&trial->suite->slots.items[i], pass) || !samples->count ||
            isnan(samples->items[0]))
            continue;
        counted = true;
        varied |= samples->items[samples->count - 1] != samples->items[0] || done > LEAST_REPEATS;
    }
    if (!tl_trial_is_live(trial) || !tl_suite_needs(trial->suite, pass))
        return false;
    return !done || (counted && done < (varied ? MOST_REPEATS : LEAST_REPEATS));
}

void tl_pass_heap(tl_trial *trial)
{
    for (int done = 0; needs_repeat(trial, TL_HEAP_PASS, done); done++) {
        tl_runner runner;
        if (tl_runner_start(&runner, trial, TL_HEAP_PASS, NULL))
            count(&runner, false, !done);
        tl_runner_end(&runner);
    }
}

/* What the translator cannot count is missing, and costs the benchmark nothing else. */
static void mark_counts_missing(tl_trial *trial, const char *why, bool everywhere)
{
    tl_suite *suite = trial->suite;
    why = tl_arena_copy(&suite->run->arena, why);
    for (size_t i = 0; i < suite->slots.count; i++) {
        if (!tl_slot_is_in(&suite->slots.items[i], TL_EXACT_PASS))
            continue;
        trial->series[i] = (tl_series){.why = why, .far_cost = NAN};
        if (everywhere)
            suite->slots.items[i].about.missing = why;
    }
}

/* The edges of the brackets, which the totals have had subtracted. */
static void drop_own_code(tl_run_costs *costs)
{
    size_t kept = 0;
    TL_EACH(cost, costs)
        if (!cost->module || !strstr(cost->module, "/libtally-bench.so"))
            costs->items[kept++] = *cost;
    costs->count = kept;
}

static void take_result(tl_trial *trial, const tl_exact_result *result, bool with_profile)
{
    tl_suite *suite = trial->suite;
    tl_arena *arena = &suite->run->arena;
    for (size_t i = 0; i < suite->slots.count; i++) {
        tl_slot *slot = &suite->slots.items[i];
        if (tl_slot_is_in(slot, TL_EXACT_PASS))
            trial->series[i].unsteady = tl_exact_hint_text(result->hints);
    }
    if (!trial->result->exact || with_profile)
        trial->result->exact = tl_code_record(arena, result, with_profile ? &suite->symbols : NULL,
                                              (double)trial->pace.counted_steps);
    if (trial->result->exact) {
        trial->result->exact->start = NULL; /* here, it starts with the steps */
        drop_own_code(&trial->result->exact->functions);
        drop_own_code(&trial->result->exact->lines);
    }
}

static void count_translated(tl_trial *trial, bool with_profile, bool looks_far)
{
    tl_suite *suite = trial->suite;
    tl_exact_options options = {.level = suite->cpu_level,
                                .profiling = with_profile ? TL_PROFILE_BRACKETS : TL_PROFILE_NONE};
    tl_exact_launch launch;
    if (tl_exact_prepare(&launch, tl_bench_target_path(&suite->target, &suite->run->arena),
                         &options)) {
        mark_counts_missing(trial, launch.why, true);
        return;
    }
    tl_runner runner;
    if (tl_runner_start(&runner, trial, TL_EXACT_PASS, &launch))
        count(&runner, true, looks_far);
    tl_runner_stop(&runner);
    tl_exact_result result;
    tl_exact_collect(&launch, &result);
    /* It has run natively by now, so a failure here is not the benchmark's fault. */
    tl_run_benchmark *benchmark = trial->result;
    const char *failure = runner.failure.code ? runner.failure.message
                          : benchmark->error  ? benchmark->error
                                              : benchmark->skipped;
    if (failure)
        mark_counts_missing(trial,
                            tl_arena_format(&trial->suite->run->arena,
                                            "under the translator, the benchmark ended: %s",
                                            failure),
                            false);
    else if (result.missing)
        mark_counts_missing(trial, result.missing, false);
    else
        take_result(trial, &result, with_profile);
    benchmark->error = benchmark->skipped = NULL;
    tl_exact_release(&launch);
}

void tl_pass_exact(tl_trial *trial)
{
    tl_suite *suite = trial->suite;
    if (suite->options->no_fork && tl_suite_needs(suite, TL_EXACT_PASS))
        mark_counts_missing(trial, "the translator needs a worker process; leave out --no-fork",
                            true);
    for (int done = 0; needs_repeat(trial, TL_EXACT_PASS, done); done++)
        count_translated(trial, suite->options->detail && !done, done == 1);
}

void tl_pass_code(tl_trial *trial)
{
    if (tl_trial_is_live(trial) && trial->result->exact && !trial->result->exact->functions.count)
        count_translated(trial, true, false);
}
