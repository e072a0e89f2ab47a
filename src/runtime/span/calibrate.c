/* Finds what a span costs, by running empty ones through the real code on a scratch tree. */
#include "core/exact/client.h"
#include "core/stats/sample.h"
#include "runtime/span/readings.h"
#include "runtime/span/setup.h"
#include "runtime/span/stack.h"
#include "runtime/span/thread.h"
#include <string.h>

enum { SPANS = 32, BATCHES = 13, BATCH_STACK_BYTES = 64 << 10 };

/* What one metric came to in each batch: in the empty spans, and in the span round them. */
typedef struct batch_sums {
    double inner[BATCHES], outer[BATCHES];
} batch_sums;

/* No loop, whose instructions would be taken for the spans'. */
#define FOUR(statement) statement statement statement statement
#define EACH_SPAN(statement) FOUR(FOUR(statement statement))

/* These use the pooled rows' names, which take none of the user's allowance. */
static tally_site_ outer_site = {.id = TL_OTHER_NAMES}, inner_site = {.id = TL_DEEPER_SPANS};

TL_NOINLINE static void scoped_batch(void)
{
    char outer, inner;
    TALLY_ENTER_(&outer_site, &outer, __builtin_frame_address(0));
    EACH_SPAN(TALLY_ENTER_(&inner_site, &inner, __builtin_frame_address(0)); TALLY_LEAVE_(&inner);)
    TALLY_LEAVE_(&outer);
}

TL_NOINLINE static void named_batch(void)
{
    char outer;
    TALLY_ENTER_(&outer_site, &outer, __builtin_frame_address(0));
    EACH_SPAN(tally_span_end(tally_span_begin("(tally)"));)
    TALLY_LEAVE_(&outer);
}

/* The nodes of a batch: its outer span, and the one child that the batch calls. */
static tl_node *inner_node(const tl_span_thread *scratch, tl_form form)
{
    tl_node *outer = scratch->root->first_child, *node = outer ? outer->first_child : NULL;
    while (node && (node->name == TL_DEEPER_SPANS) != (form == TL_SCOPED))
        node = node->sibling;
    return node;
}

static void run_batch(tl_span_thread *scratch, tl_form form, tl_route route)
{
    tl_node *inner = inner_node(scratch, form);
    if (inner) {
        /* Sampling is steered by the countdown. At 0 there is none, and at UINT32_MAX every call is
         * skipped. At 1 every call is picked, since the scratch state has a period of 1. */
        uint32_t picked = route == TL_TIMED && scratch->times_samples_quickly;
        inner->countdown = route == TL_SKIPPED ? UINT32_MAX : picked;
        inner->stats[0].min = 0;
        inner->parent->countdown = route == TL_SKIPPED || picked;
        inner->slow_above = inner->parent->slow_above = INT64_MAX;
        for (unsigned c = 0; c < scratch->columns; c++)
            inner->stats[c].sum = inner->parent->stats[c].sum = 0;
    }
    bool is_native = !tl_exact_is_counting();
    bool quick = route == TL_TIMED || (route == TL_SKIPPED && inner && is_native);
    scratch->quick = scratch->idle = quick ? tl_span_status : TL_NOT_QUICK;
    if (scratch->setup->has_exact)
        tl_exact_resume();
    (form == TL_SCOPED ? scoped_batch : named_batch)();
    if (scratch->setup->has_exact)
        tl_exact_suspend();
}

/* Low rather than typical: taking out too much would hide some of the user's own cost. */
static double undisturbed(double *batches)
{
    tl_sort(batches, BATCHES);
    return batches[BATCHES / 4];
}

static void measure(tl_span_thread *scratch, tl_form form, tl_route route, tl_overheads costs)
{
    run_batch(scratch, form, TL_GENERAL); /* makes the nodes */
    const tl_node *node = inner_node(scratch, form);
    batch_sums *seen = tl_arena_alloc(&scratch->arena, scratch->columns, sizeof *seen);
    for (int batch = 0; node && seen && batch < BATCHES; batch++) {
        run_batch(scratch, form, route);
        for (unsigned c = 0; c < scratch->columns; c++) {
            seen[c].inner[batch] = (double)node->stats[c].sum;
            seen[c].outer[batch] = (double)node->parent->stats[c].sum;
        }
    }
    tl_route measured = scratch->times_samples_quickly ? TL_TIMED : TL_GENERAL;
    for (unsigned c = 0; node && seen && c < scratch->columns; c++) {
        if (!scratch->setup->column[c].disturbed)
            continue;
        double inner = undisturbed(seen[c].inner) / SPANS;
        double outer_span =
            route == TL_SKIPPED ? (double)costs[c][form][measured].inner / TL_FINE : inner;
        double outer = (undisturbed(seen[c].outer) - outer_span) / SPANS;
        costs[c][form][route] = (tl_overhead){(int64_t)(inner * TL_FINE + 0.5),
                                              (int64_t)(TL_MAX(inner, outer) * TL_FINE + 0.5)};
    }
}

/* Reading the meter around our own work costs something outside those readings too. */
static void measure_bracket(tl_span_thread *scratch, int64_t *costs)
{
    batch_sums *seen = tl_arena_alloc(&scratch->arena, scratch->columns, sizeof *seen);
    tl_node *outer = scratch->root->first_child;
    if (!seen || !outer || !scratch->meter)
        return;
    scratch->quick = scratch->idle = TL_NOT_QUICK;
    for (int batch = 0; batch < BATCHES; batch++) {
        char scope;
        for (unsigned c = 0; c < scratch->columns; c++)
            outer->stats[c].sum = 0;
        TALLY_ENTER_(&outer_site, &scope, __builtin_frame_address(0));
        EACH_SPAN(tl_own_work_begin(scratch); tl_own_work_end(scratch);)
        TALLY_LEAVE_(&scope);
        for (unsigned c = 0; c < scratch->columns; c++)
            seen[c].outer[batch] = (double)outer->stats[c].sum;
    }
    for (unsigned c = 1; c < scratch->columns; c++)
        if (scratch->setup->column[c].disturbed)
            costs[c] = (int64_t)(undisturbed(seen[c].outer) / SPANS * TL_FINE);
}

static void measure_all(tl_span_thread *scratch, tl_overheads costs)
{
    for (tl_form form = TL_SCOPED; form <= TL_NAMED; form++) {
        measure(scratch, form, TL_GENERAL, costs);
        if (tl_setup_is_timed_quickly(scratch->setup))
            measure(scratch, form, TL_TIMED, costs);
        if (scratch->setup->period > 1)
            measure(scratch, form, TL_SKIPPED, costs);
    }
    for (unsigned c = 0; c < scratch->columns; c++)
        memcpy(costs[c][TL_FUNCTION], costs[c][TL_SCOPED], sizeof costs[c][TL_SCOPED]);
}

const tl_calibration *tl_calibrate(const tl_setup *setup, tl_calibration *spare)
{
    tl_calibration *shared = setup->calibration;
    if (shared->done)
        return shared;
    tl_calibration *result = atomic_exchange(&shared->started, true) ? spare : shared;
    /* The batches run below this frame, which is on a stack of ours and not on the thread's. */
    const uintptr_t *top = (const uintptr_t *)__builtin_frame_address(0) + 1;
    tl_thread_stack stack = {(uintptr_t)top - BATCH_STACK_BYTES, top};
    tl_span_thread *outer = TL_MINE(tl_this_thread), *scratch = tl_thread_make(NULL, setup, stack);
    if (scratch) {
        scratch->calibrating = true;
        scratch->period = 1;
        scratch->calibration = spare;
        TL_SET_MINE(tl_this_thread, scratch);
        tl_calibration *found = tl_arena_alloc(&scratch->arena, 1, sizeof *found);
        if (found) {
            measure_all(scratch, found->costs);
            measure_bracket(scratch, found->bracket);
            memcpy(result->bracket, found->bracket, sizeof result->bracket);
            memcpy(result->costs, found->costs, setup->columns * sizeof result->costs[0]);
        }
        TL_SET_MINE(tl_this_thread, outer);
        tl_thread_free(scratch);
    }
    result->done = true;
    return result;
}
