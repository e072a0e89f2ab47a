#include "measure/suite/shift.h"

#include "core/base/monotonic.h"
#include <math.h>
#include <string.h>

static const char *keep_text(const tl_shift *shift, const char *text)
{
    return tl_arena_copy(&shift->trial->suite->run->arena, text);
}

static bool ask(tl_shift *shift, const tl_request *request, double expected_ns)
{
    tl_arena *arena = shift->keeps_replies ? &shift->trial->suite->run->arena : &shift->arena;
    shift->over = shift->over || tl_process_ask(&shift->process, request, expected_ns,
                                                &shift->reply, arena, &shift->failure) != 0;
    return !shift->over;
}

static bool garbled(tl_shift *shift)
{
    tl_error_set(&shift->failure, EPROTO,
                 "its worker gave an answer that does not fit the request; "
                 "the program must be the same each time it starts");
    shift->over = true;
    return false;
}

/* What one worker could count is taken for all, until another does better. */
static void learn_slots(tl_shift *shift)
{
    tl_suite *suite = shift->trial->suite;
    for (size_t i = 0; i < suite->slots.count; i++) {
        tl_run_metric *known = &suite->slots.items[i].about;
        const tl_run_metric *offered = &shift->reply.slots.items[i].about;
        if (!tl_slot_is_in(&suite->slots.items[i], shift->pass) || known->source)
            continue;
        known->scope = keep_text(shift, offered->scope);
        known->source = keep_text(shift, offered->source);
        known->peak = offered->peak;
        if (!known->missing || !offered->missing)
            known->missing = keep_text(shift, offered->missing);
    }
}

bool tl_shift_start(tl_shift *shift, tl_trial *trial, const char *pass,
                    const tl_exact_launch *translated)
{
    const tl_suite *suite = trial->suite;
    *shift = (tl_shift){.trial = trial, .pass = pass, .started_ns = tl_monotonic_ns()};
    shift->request = (tl_request){.command = TL_RUN_BATCHES, .name = trial->name};
    tl_start how = {.in_process = suite->options->no_fork, .translated = translated};
    bool wants_hooks = strcmp(pass, TL_HEAP_PASS) == 0 || strcmp(pass, TL_SPANS_PASS) == 0 ||
                       strcmp(pass, TL_SITES_PASS) == 0;
    how.preload = wants_hooks ? suite->preload : NULL;
    tl_request open = {TL_OPEN_METER, suite->metric_list, pass, .kernel = suite->options->kernel};
    open.span_metrics = tl_bench_span_metrics(suite->options, &shift->arena);
    shift->over = !tl_trial_is_live(trial) ||
                  tl_process_start(&shift->process, &suite->target, &how, &shift->failure) != 0;
    if (!ask(shift, &open, 0))
        return false;
    if (shift->reply.slots.count != suite->slots.count)
        return garbled(shift);
    shift->turns = TL_MIN(TL_MAX(shift->reply.turns, 1), suite->slots.count);
    learn_slots(shift);
    return true;
}

void tl_shift_order(tl_shift *shift, tl_batch_order order)
{
    TL_APPEND(&shift->arena, &shift->request.orders, order);
}

static double expected_ns(const tl_shift *shift)
{
    const tl_pace *pace = &shift->trial->pace;
    double total = pace->start_ns;
    TL_EACH(order, &shift->request.orders)
        total += pace->batch_ns * (1 + (double)order->steps / (double)TL_MAX(pace->steps, 1));
    return total;
}

static bool answers_request(const tl_shift *shift)
{
    size_t slots = shift->trial->suite->slots.count;
    const tl_reply *reply = &shift->reply;
    TL_EACH(batch, &reply->batches)
        if (batch->values.count != slots || batch->coverage.count != slots || !batch->steps)
            return false;
    return reply->batches.count == shift->request.orders.count && reply->whys.count == slots;
}

static void learn_benchmark(tl_shift *shift)
{
    tl_trial *trial = shift->trial;
    const tl_run_benchmark *found = shift->reply.found;
    if (!isnan(found->bytes_per_step))
        trial->result->bytes_per_step = found->bytes_per_step;
    if (!isnan(found->items_per_step))
        trial->result->items_per_step = found->items_per_step;
    trial->pace.threaded |= shift->reply.threaded;
    trial->pace.has_spans |= shift->reply.has_spans;
    trial->pace.has_children |= shift->reply.has_children;
    for (size_t i = 0; i < shift->reply.whys.count; i++)
        if (!trial->series[i].why && shift->reply.whys.items[i][0] &&
            tl_slot_is_in(&trial->suite->slots.items[i], shift->pass))
            trial->series[i].why = keep_text(shift, shift->reply.whys.items[i]);
}

bool tl_shift_run(tl_shift *shift, bool keep)
{
    shift->request.keep = keep;
    if (!ask(shift, &shift->request, expected_ns(shift)))
        return false;
    const tl_run_benchmark *found = shift->reply.found;
    if (found && (found->error || found->skipped)) {
        shift->trial->result->error = keep_text(shift, found->error);
        shift->trial->result->skipped = keep_text(shift, found->skipped);
        shift->over = true;
        return false;
    }
    if (!found || !answers_request(shift))
        return garbled(shift);
    learn_benchmark(shift);
    shift->request.orders.count = 0;
    return true;
}

void tl_shift_stop(tl_shift *shift)
{
    tl_process_stop(&shift->process);
    shift->trial->suite->run->arena.failed |= shift->arena.failed;
    tl_arena_free(&shift->arena);
    shift->trial->spent_ns += (double)(tl_monotonic_ns() - shift->started_ns);
}

bool tl_shift_end(tl_shift *shift)
{
    tl_shift_stop(shift);
    if (shift->failure.code)
        shift->trial->result->error = keep_text(shift, shift->failure.message);
    return !shift->over;
}

double tl_cost_per_step(const tl_slot *slot, size_t index, const tl_batch *batch,
                        const tl_batch *shorter)
{
    double total = batch->values.items[index], steps = (double)batch->steps;
    if (slot->about.peak)
        return total;
    if (!shorter)
        return total / steps;
    return (total - shorter->values.items[index]) / (steps - (double)shorter->steps);
}
