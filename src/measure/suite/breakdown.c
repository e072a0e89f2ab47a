/* The passes that break a benchmark's cost down, by span and by allocation site. */
#include "measure/suite/passes.h"
#include "measure/suite/shift.h"

/* A few batches' worth of steps, so that one interruption does not decide the shares. */
enum { BATCHES = 4, MOST_TRIES = 7 };
#define SPANS_BUDGET_NS 3e7

static bool weigh_steps(tl_shift *shift, uint64_t steps)
{
    bool differential = shift->trial->pace.differential;
    if (differential)
        tl_shift_order(shift, (tl_batch_order){.steps = 1, .weight = -1});
    tl_shift_order(shift, (tl_batch_order){.steps = steps + differential, .weight = 1});
    shift->keeps_replies = true;
    return tl_shift_run(shift, false);
}

/* The benchmark has its figures by now, and the lack of a breakdown does not take them away. */
static void end_aside(tl_shift *shift, const char *what)
{
    tl_run_benchmark *result = shift->trial->result;
    tl_arena *arena = &shift->trial->suite->run->arena;
    tl_shift_stop(shift);
    if (shift->failure.code)
        TL_APPEND(arena, &result->warnings,
                  tl_arena_format(arena, "%s are missing: %s", what, shift->failure.message));
}

/* Keeps the profile of the least disturbed worker. That goes by the sum of its runs: the least of
 * their differences would be biased low. */
static bool try_spans(tl_trial *trial, uint64_t steps, double *least_ns)
{
    tl_shift shift;
    tl_shift_start(&shift, trial, TL_SPANS_PASS, NULL);
    tl_shift_order(&shift, (tl_batch_order){.steps = steps / BATCHES + 1});
    bool ran = weigh_steps(&shift, steps);
    double ns = 0;
    for (size_t i = 1; ran && i < shift.reply.batches.count; i++)
        ns += shift.reply.batches.items[i].wall;
    if (ran && (!trial->result->profile.spans.count || ns < *least_ns)) {
        trial->result->profile = shift.reply.found->profile;
        *least_ns = ns;
    }
    end_aside(&shift, "spans");
    return ran && trial->result->profile.spans.count;
}

void tl_pass_spans(tl_trial *trial)
{
    const tl_pace *pace = &trial->pace;
    bool is_set = trial->suite->options->steps || pace->fixed_batch || pace->batch_ns > 1e7;
    double until_ns = trial->spent_ns + SPANS_BUDGET_NS, least_ns = 0;
    for (int i = 0; pace->has_spans && i < MOST_TRIES && trial->spent_ns < until_ns; i++)
        if (!try_spans(trial, is_set ? pace->steps : BATCHES * pace->steps, &least_ns))
            return;
}

void tl_pass_sites(tl_trial *trial)
{
    const tl_pace *pace = &trial->pace;
    if (!tl_trial_is_live(trial))
        return;
    tl_shift shift;
    tl_shift_start(&shift, trial, TL_SITES_PASS, NULL);
    tl_shift_order(&shift, (tl_batch_order){.steps = 1});
    if (weigh_steps(&shift, pace->counted_steps))
        trial->result->sites = shift.reply.found->sites;
    end_aside(&shift, "allocation sites");
}
