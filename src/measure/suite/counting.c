/* The repeatable figures: each from a fresh worker and set-up, at a recorded number of steps. */
#include "measure/suite/counting.h"

#include "core/run/from_exact.h"
#include "core/symbols/symbols.h"
#include <math.h>
#include <string.h>

/* Two runs that agree are taken as steady. Otherwise a few more give the range. */
enum { LEAST_REPEATS = 2, MOST_REPEATS = 5 };

/* What these weigh, in instructions, when the work for the simulated processor is planned. A system
 * call may wait, and each pause has the translator update its profile. */
#define SYSCALL_WORK 2e4
#define INTERVAL_WORK 2e4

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

/* Returns the work of all the batches. Like the figures, a step's work is what a long run adds to
 * a short one, if there is one. */
static double note_work(const tl_runner *runner, const tl_batch *last, const tl_batch *shorter)
{
    tl_pace *pace = &runner->trial->pace;
    double all = 0, work = 0, syscalls = 0, steps = 0;
    TL_EACH(batch, &runner->reply.batches) {
        if (batch->all_counts.count < TL_EXACT_COUNTS)
            return 0;
        const double *counts = batch->all_counts.items;
        double weight = batch == last ? 1 : batch == shorter ? -1 : 0;
        all += counts[TL_EXACT_INSTRUCTIONS];
        steps += weight * (double)batch->steps;
        syscalls += weight * counts[TL_EXACT_SYSCALLS];
        work += weight * (counts[TL_EXACT_INSTRUCTIONS] +
                          TL_REP_ITERATION_WORK * counts[TL_EXACT_REP_ITERATIONS] +
                          INTERVAL_WORK * (double)batch->intervals);
    }
    pace->step_syscalls = TL_MAX(syscalls, 0) / TL_MAX(steps, 1);
    pace->step_work = TL_MAX(work, 0) / TL_MAX(steps, 1) + SYSCALL_WORK * pace->step_syscalls;
    return all;
}

/* Returns how many instructions the batches ran, if the translator counted them. */
static double count(tl_runner *runner, bool cancel_brackets, bool looks_far)
{
    tl_trial *trial = runner->trial;
    bool differs = order_batches(runner, cancel_brackets);
    const tl_pace *pace = &trial->pace;
    looks_far &= pace->far_steps > pace->counted_steps;
    if (looks_far)
        tl_runner_order(runner, (tl_batch_order){.steps = pace->far_steps + pace->differential});
    if (!tl_suite_needs(trial->suite, runner->pass) || !tl_runner_run(runner, false))
        return 0;
    const tl_batch *shorter = runner->reply.batches.items + 1,
                   *last = tl_runner_last(runner) - looks_far;
    for (size_t i = 0; i < trial->suite->slots.count; i++) {
        if (!tl_slot_is_in(&trial->suite->slots.items[i], runner->pass))
            continue;
        TL_APPEND(&trial->suite->run->arena, &trial->series[i].samples,
                  tl_runner_cost(runner, i, last, differs ? shorter : NULL));
        if (looks_far)
            trial->series[i].far_cost =
                tl_runner_cost(runner, i, last + 1, pace->differential ? shorter : NULL);
        trial->series[i].coverage = TL_MIN(trial->series[i].coverage, last->coverage.items[i]);
    }
    return note_work(runner, last, differs ? shorter : NULL);
}

static const tl_reals *samples_in(const tl_trial *trial, const char *pass, size_t slot)
{
    const tl_reals *samples = &trial->series[slot].samples;
    bool has_any = samples->count && !isnan(samples->items[0]);
    return has_any && tl_slot_is_in(&trial->suite->slots.items[slot], pass) ? samples : NULL;
}

bool tl_pass_varied(const tl_trial *trial, const char *pass)
{
    for (size_t slot = 0; slot < trial->suite->slots.count; slot++) {
        const tl_reals *samples = samples_in(trial, pass, slot);
        for (size_t i = 1; samples && i < samples->count; i++)
            if (samples->items[i] != samples->items[0])
                return true;
    }
    return false;
}

bool tl_pass_needs_repeat(const tl_trial *trial, const char *pass, int done)
{
    bool counted = false;
    for (size_t slot = 0; slot < trial->suite->slots.count; slot++)
        counted |= samples_in(trial, pass, slot) != NULL;
    if (!tl_trial_is_live(trial) || !tl_suite_needs(trial->suite, pass))
        return false;
    return !done ||
           (counted && done < (tl_pass_varied(trial, pass) ? MOST_REPEATS : LEAST_REPEATS));
}

void tl_pass_heap(tl_trial *trial)
{
    for (int done = 0; tl_pass_needs_repeat(trial, TL_HEAP_PASS, done); done++) {
        tl_runner runner;
        if (tl_runner_start(&runner, trial, TL_HEAP_PASS, NULL))
            count(&runner, false, !done);
        tl_runner_end(&runner);
    }
}

void tl_pass_lose(tl_trial *trial, const char *pass, const char *why, bool everywhere)
{
    tl_suite *suite = trial->suite;
    why = tl_arena_copy(&suite->run->arena, why);
    for (size_t i = 0; i < suite->slots.count; i++) {
        if (!tl_slot_is_in(&suite->slots.items[i], pass))
            continue;
        trial->series[i] = (tl_series){.why = why, .far_cost = NAN};
        if (everywhere)
            suite->slots.items[i].about.missing = why;
    }
}

/* The edges of the brackets, which the totals have had subtracted. */
static bool is_own_code(const tl_run_cost *cost)
{
    return cost->module && strstr(cost->module, "/libtally-bench.so");
}

static tl_run_code *record_code(tl_suite *suite, const tl_exact_result *result, bool with_profile,
                                uint64_t steps)
{
    tl_run_code *code = tl_code_record(&suite->run->arena, result,
                                       with_profile ? &suite->symbols : NULL, (double)steps);
    if (code) {
        code->start = NULL; /* here, it starts with the steps */
        TL_KEEP(cost, &code->functions, !is_own_code(cost));
        TL_KEEP(cost, &code->lines, !is_own_code(cost));
    }
    return code;
}

bool tl_translated_worker_start(tl_translated_worker *worker, tl_trial *trial, const char *pass,
                                bool with_profile)
{
    tl_suite *suite = trial->suite;
    tl_exact_options options = {.level = suite->cpu_level,
                                .profiling = with_profile ? TL_PROFILE_BRACKETS : TL_PROFILE_NONE,
                                .simulate = strcmp(pass, TL_SIMULATED_PASS) == 0 ? &suite->processor
                                                                                 : NULL};
    if (tl_exact_prepare(&worker->launch, tl_bench_target_path(&suite->target, &suite->run->arena),
                         &options)) {
        tl_pass_lose(trial, pass, worker->launch.why, true);
        return false;
    }
    worker->with_profile = with_profile;
    tl_runner_start(&worker->runner, trial, pass, &worker->launch);
    return true;
}

bool tl_translated_worker_end(tl_translated_worker *worker, uint64_t steps, tl_run_code **code)
{
    tl_runner *runner = &worker->runner;
    tl_trial *trial = runner->trial;
    tl_suite *suite = trial->suite;
    tl_runner_stop(runner);
    tl_exact_result result;
    tl_exact_collect(&worker->launch, &result);
    worker->totals = result.totals;
    /* It has run natively by now, so a failure here is not the benchmark's fault. */
    tl_run_benchmark *benchmark = trial->result;
    const char *failure = runner->failure.code ? runner->failure.message
                          : benchmark->error   ? benchmark->error
                                               : benchmark->skipped;
    const char *why =
        failure ? tl_arena_format(&suite->run->arena,
                                  "under the translator, the benchmark ended: %s", failure)
                : result.missing;
    benchmark->error = benchmark->skipped = NULL;
    if (why)
        tl_pass_lose(trial, runner->pass, why, false);
    for (size_t i = 0; !why && i < suite->slots.count; i++)
        if (tl_slot_is_in(&suite->slots.items[i], runner->pass))
            trial->series[i].unsteady = tl_exact_hint_text(result.hints);
    if (!why && code)
        *code = record_code(suite, &result, worker->with_profile, steps);
    tl_exact_release(&worker->launch);
    return !why;
}

static void count_translated(tl_trial *trial, bool with_profile, bool looks_far)
{
    tl_translated_worker worker;
    if (!tl_translated_worker_start(&worker, trial, TL_EXACT_PASS, with_profile))
        return;
    double in_batches = worker.runner.over ? 0 : count(&worker.runner, true, looks_far);
    tl_run_code **code = !trial->result->exact || with_profile ? &trial->result->exact : NULL;
    if (tl_translated_worker_end(&worker, trial->pace.counted_steps, code))
        trial->pace.start_work = (double)worker.totals.value[TL_EXACT_INSTRUCTIONS] - in_batches;
}

void tl_pass_exact(tl_trial *trial, bool by_function)
{
    tl_suite *suite = trial->suite;
    /* Without `detail`, the names serve only for a sentence on where the simulated cycles go. */
    if (by_function && !suite->options->detail && !suite->symbols &&
        tl_symbols_open(&suite->symbols) == 0)
        tl_symbols_skip_debug_packages(suite->symbols);
    if (suite->options->no_fork && tl_suite_needs(suite, TL_EXACT_PASS))
        tl_pass_lose(trial, TL_EXACT_PASS,
                     "the translator needs a worker process; leave out --no-fork", true);
    for (int done = 0; tl_pass_needs_repeat(trial, TL_EXACT_PASS, done); done++)
        count_translated(trial, by_function && !done, done == 1);
}

void tl_pass_code(tl_trial *trial)
{
    const tl_run_code *plain = trial->result->exact;
    if (!tl_trial_is_live(trial) || !plain || plain->functions.count)
        return;
    count_translated(trial, true, false);
    if (plain->simulated_steps)
        tl_pass_simulated_code(trial, plain->warm_up_steps, plain->simulated_steps);
}
