#include "measure/suite/runner.h"

#include "core/base/monotonic.h"
#include <math.h>
#include <string.h>

enum { SIMULATION_SLOWDOWN = 20 };

static const char *copy_to_run(const tl_runner *runner, const char *text)
{
    return tl_arena_copy(&runner->trial->suite->run->arena, text);
}

static bool ask(tl_runner *runner, const tl_worker_request *request, double expected_ns)
{
    tl_arena *arena = runner->keeps_replies ? &runner->trial->suite->run->arena : &runner->arena;
    runner->over = runner->over || tl_connection_ask(&runner->connection, request, expected_ns,
                                                     &runner->reply, arena, &runner->failure) != 0;
    return !runner->over;
}

static bool garbled(tl_runner *runner)
{
    tl_error_set(&runner->failure, EPROTO,
                 "its worker gave an answer that does not fit the request; "
                 "the program must be the same each time it starts");
    runner->over = true;
    return false;
}

/* What one worker could count is taken for all, until another does better. */
static void update_slots(tl_runner *runner)
{
    tl_suite *suite = runner->trial->suite;
    for (size_t i = 0; i < suite->slots.count; i++) {
        tl_run_metric *known = &suite->slots.items[i].about;
        const tl_run_metric *offered = &runner->reply.slots.items[i].about;
        if (!tl_slot_is_in(&suite->slots.items[i], runner->pass) || known->source)
            continue;
        known->scope = copy_to_run(runner, offered->scope);
        known->source = copy_to_run(runner, offered->source);
        known->peak = offered->peak;
        if (!known->missing || !offered->missing)
            known->missing = copy_to_run(runner, offered->missing);
    }
}

bool tl_runner_start(tl_runner *runner, tl_trial *trial, const char *pass,
                     const tl_exact_launch *translated)
{
    const tl_suite *suite = trial->suite;
    *runner = (tl_runner){.trial = trial, .pass = pass, .started_ns = tl_monotonic_ns()};
    runner->request = (tl_worker_request){.command = TL_RUN_BATCHES, .name = trial->name};
    tl_worker_options how = {.in_process = suite->options->no_fork, .translated = translated};
    bool wants_hooks = strcmp(pass, TL_HEAP_PASS) == 0 || strcmp(pass, TL_SPANS_PASS) == 0 ||
                       strcmp(pass, TL_SITES_PASS) == 0;
    how.preload = wants_hooks ? suite->preload : NULL;
    tl_worker_request open = {TL_OPEN_METER, suite->metric_list, pass,
                              .kernel = suite->options->kernel};
    open.thread_cpu_time = trial->listed->thread_cpu_time && trial->listed->threads <= 1;
    open.span_metrics = tl_bench_span_metrics(suite->options, &runner->arena);
    runner->over =
        !tl_trial_is_live(trial) ||
        tl_connection_open(&runner->connection, &suite->target, &how, &runner->failure) != 0;
    if (!ask(runner, &open, 0))
        return false;
    if (runner->reply.slots.count != suite->slots.count)
        return garbled(runner);
    runner->turns = TL_MIN(TL_MAX(runner->reply.turns, 1), suite->slots.count);
    update_slots(runner);
    return true;
}

void tl_runner_order(tl_runner *runner, tl_batch_order order)
{
    uint64_t group = TL_MAX(runner->trial->pace.group, 1);
    order.steps = (order.steps + group - 1) / group * group;
    TL_APPEND(&runner->arena, &runner->request.orders, order);
}

void tl_runner_order_steps(tl_runner *runner, tl_batch_order order)
{
    if (runner->trial->pace.differential) {
        tl_runner_order(runner, (tl_batch_order){1, order.turn, .weight = 0 - order.weight});
        order.steps++;
    }
    tl_runner_order(runner, order);
}

static double expected_ns(const tl_runner *runner)
{
    const tl_pace *pace = &runner->trial->pace;
    double total = pace->start_ns;
    TL_EACH(order, &runner->request.orders)
        total += pace->batch_ns * (1 + (double)order->steps / (double)TL_MAX(pace->steps, 1));
    return strcmp(runner->pass, TL_SIMULATED_PASS) == 0 ? SIMULATION_SLOWDOWN * total : total;
}

static bool answers_request(const tl_runner *runner)
{
    size_t slots = runner->trial->suite->slots.count;
    const tl_worker_reply *reply = &runner->reply;
    TL_EACH(batch, &reply->batches)
        if (batch->values.count != slots || batch->coverage.count != slots || !batch->steps)
            return false;
    return reply->batches.count == runner->request.orders.count && reply->whys.count == slots;
}

static void update_trial(tl_runner *runner)
{
    tl_trial *trial = runner->trial;
    const tl_run_benchmark *found = runner->reply.found;
    if (!isnan(found->bytes_per_step))
        trial->result->bytes_per_step = found->bytes_per_step;
    if (!isnan(found->items_per_step))
        trial->result->items_per_step = found->items_per_step;
    runner->call = runner->reply.call ? runner->reply.call : runner->call;
    trial->pace.threaded |= runner->reply.threaded;
    trial->pace.has_spans |= runner->reply.has_spans;
    trial->pace.has_children |= runner->reply.has_children;
    for (size_t i = 0; i < runner->reply.whys.count; i++)
        if (!trial->series[i].why && runner->reply.whys.items[i][0] &&
            tl_slot_is_in(&trial->suite->slots.items[i], runner->pass))
            trial->series[i].why = copy_to_run(runner, runner->reply.whys.items[i]);
}

bool tl_runner_run(tl_runner *runner, bool keep)
{
    runner->request.keep = keep;
    if (!ask(runner, &runner->request, expected_ns(runner)))
        return false;
    const tl_run_benchmark *found = runner->reply.found;
    if (found && (found->error || found->skipped)) {
        runner->trial->result->error = copy_to_run(runner, found->error);
        runner->trial->result->skipped = copy_to_run(runner, found->skipped);
        runner->over = true;
        return false;
    }
    if (!found || !answers_request(runner))
        return garbled(runner);
    update_trial(runner);
    runner->request.orders.count = 0;
    return true;
}

void tl_runner_stop(tl_runner *runner)
{
    tl_connection_close(&runner->connection);
    runner->trial->suite->run->arena.failed |= runner->arena.failed;
    tl_arena_free(&runner->arena);
    runner->trial->spent_ns += (double)(tl_monotonic_ns() - runner->started_ns);
}

bool tl_runner_end(tl_runner *runner)
{
    tl_runner_stop(runner);
    runner->trial->crashed |= runner->failure.code != 0;
    if (runner->failure.code)
        runner->trial->result->error = copy_to_run(runner, runner->failure.message);
    return !runner->over;
}

double tl_runner_cost(const tl_runner *runner, size_t slot, const tl_batch *batch,
                      const tl_batch *shorter)
{
    double total = batch->values.items[slot], steps = (double)batch->steps;
    if (runner->trial->suite->slots.items[slot].about.peak)
        return total;
    if (!shorter)
        return total / steps;
    return (total - shorter->values.items[slot]) / (steps - (double)shorter->steps);
}
