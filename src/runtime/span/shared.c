/* In libtally.so alone: what other copies of the runtime call. */
#include "runtime/process/copies.h"
#include "runtime/span/functions.h"
#include "runtime/span/pass.h"
#include <tally/meter.h>

static void enter_for_first_release(void *function, const void *stack)
{
    tl_function_enter(function, stack, NULL, NULL);
}

static bool ran_for_other_release(void)
{
    return tl_spans_ran() && tl_spans_refuse_other_release();
}

static int take_for_other_release(TL_UNUSED void *arena, TL_UNUSED void *profile)
{
    return -ENOTSUP;
}

const tl_span_runtime tl_span_runtime_1 = {
    .identity = &tl_this_copy,
    .scope_enter = tally_scope_enter_,
    .scope_leave = tally_scope_leave_,
    .begin = tally_span_begin,
    .end = tally_span_end,
    .note = tally_span_note,
    .function_enter = enter_for_first_release,
    .function_exit = tl_function_exit,
    .start = tally_spans_start,
    .stop = tally_spans_stop,
    .reset = tally_spans_reset,
    .measure = tally_spans_measure,
    .snapshot = tally_spans_snapshot,
    .mute = tl_spans_mute,
    .ran = ran_for_other_release,
    .prepare = tl_spans_prepare,
    .bracket = tl_spans_bracket,
    .take = take_for_other_release,
    .define = tally_metric_define,
    .define_ratio = tally_ratio_define,
};

const tl_span_additions tl_span_runtime_2 = {.describe = tally_metric_describe,
                                             .function_enter = tl_function_enter};

const tl_span_handover tl_spans_of_owner = {.ran = tl_spans_ran, .take = tl_spans_take};
