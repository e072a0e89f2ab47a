/* The passes that break a benchmark's cost down, by span and by allocation site. */
#include "control/passes.h"
#include "control/shift.h"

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

static double total_time(const tl_run_profile *profile)
{
    double total = 0;
    TL_EACH(span, &profile->spans)
        total += span->parent < 0 ? tl_span_total(span, "time") : 0;
    return total;
}

/* Keeps the profile if it is the fastest so far, and so the least disturbed. */
static bool try_spans(tl_trial *trial, uint64_t steps)
{
    tl_run_profile *best = &trial->result->profile;
    tl_shift shift;
    tl_shift_start(&shift, trial, TL_SPANS_PASS, NULL);
    tl_shift_order(&shift, (tl_batch_order){.steps = steps / BATCHES + 1});
    bool ran = weigh_steps(&shift, steps);
    if (ran && (!best->spans.count || total_time(&shift.reply.found->profile) < total_time(best)))
        *best = shift.reply.found->profile;
    end_aside(&shift, "spans");
    return ran && trial->result->profile.spans.count;
}

void tl_pass_spans(tl_trial *trial)
{
    const tl_pace *pace = &trial->pace;
    bool is_set = trial->suite->options->steps || pace->fixed_batch || pace->batch_ns > 1e7;
    double until_ns = trial->spent_ns + SPANS_BUDGET_NS;
    for (int i = 0; pace->has_spans && i < MOST_TRIES && trial->spent_ns < until_ns; i++)
        if (!try_spans(trial, is_set ? pace->steps : BATCHES * pace->steps))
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
