/* The passes that break a benchmark's cost down, by span and by allocation site. */
#include "measure/suite/passes.h"
#include "measure/suite/runner.h"

/* A few batches' worth of steps, so that one interruption does not decide the shares. */
enum { BATCHES = 4, MOST_TRIES = 7 };
#define SPANS_BUDGET_NS 3e7

static bool profile_steps(tl_runner *runner, uint64_t steps)
{
    tl_runner_order_steps(runner, (tl_batch_order){.steps = steps, .weight = 1});
    runner->keeps_replies = true;
    return tl_runner_run(runner, false);
}

/* The benchmark has its figures by now, and the lack of a breakdown does not take them away. */
static void end_with_warning(tl_runner *runner, const char *what)
{
    tl_runner_stop(runner);
    if (runner->failure.code)
        TL_APPEND_FORMAT(&runner->trial->suite->run->arena, &runner->trial->result->warnings,
                         "%s are missing: %s", what, runner->failure.message);
}

/* Keeps the profile of the least disturbed worker. That goes by the sum of its runs: the least of
 * their differences would be biased low. */
static bool try_spans(tl_trial *trial, uint64_t steps, double *least_ns)
{
    tl_runner runner;
    tl_runner_start(&runner, trial, TL_SPANS_PASS, NULL);
    tl_runner_order(&runner, (tl_batch_order){.steps = steps / BATCHES + 1});
    bool ran = profile_steps(&runner, steps);
    double ns = 0;
    for (size_t i = 1; ran && i < runner.reply.batches.count; i++)
        ns += runner.reply.batches.items[i].wall;
    if (ran && (!trial->result->profile.spans.count || ns < *least_ns)) {
        trial->result->profile = runner.reply.found->profile;
        *least_ns = ns;
    }
    end_with_warning(&runner, "spans");
    return ran && trial->result->profile.spans.count;
}

void tl_pass_spans(tl_trial *trial)
{
    const tl_pace *pace = &trial->pace;
    bool is_set =
        trial->suite->options->steps || pace->fixed_batch || pace->batch_ns > TL_LONG_BATCH_NS;
    double until_ns = trial->spent_ns + SPANS_BUDGET_NS, least_ns = 0;
    for (int i = 0; pace->has_spans && i < MOST_TRIES && trial->spent_ns < until_ns; i++)
        if (!try_spans(trial, is_set ? pace->steps : BATCHES * pace->steps, &least_ns))
            return;
}

void tl_pass_sites(tl_trial *trial)
{
    tl_runner runner;
    tl_runner_start(&runner, trial, TL_SITES_PASS, NULL);
    tl_runner_order(&runner, (tl_batch_order){.steps = 1});
    if (profile_steps(&runner, trial->pace.counted_steps))
        trial->result->sites = runner.reply.found->sites;
    end_with_warning(&runner, "allocation sites");
}
