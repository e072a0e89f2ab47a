/* The pass that breaks a benchmark's cost down by span. */
#include "control/passes.h"
#include "control/shift.h"

/* A few batches' worth of steps, so that one interruption does not decide the shares. */
enum { BATCHES = 8 };

void tl_pass_spans(tl_trial *trial)
{
    const tl_pace *pace = &trial->pace;
    if (!trial->pace.has_spans || !tl_trial_is_live(trial))
        return;
    bool is_set = trial->suite->options->steps || pace->fixed_batch || pace->batch_ns > 1e7;
    uint64_t steps = is_set ? pace->steps : BATCHES * pace->steps;
    tl_shift shift;
    tl_shift_start(&shift, trial, TL_SPANS_PASS, NULL);
    tl_shift_order(&shift, (tl_batch_order){.steps = steps / BATCHES + 1});
    if (pace->differential)
        tl_shift_order(&shift, (tl_batch_order){.steps = 1, .weight = -1});
    tl_shift_order(&shift, (tl_batch_order){.steps = steps + pace->differential, .weight = 1});
    shift.keeps_replies = true;
    if (tl_shift_run(&shift, false))
        trial->result->profile = shift.reply.found->profile;
    tl_shift_end(&shift);
}
