#include "measure/suite/timing.h"

#include "core/stats/sample.h"
#include <math.h>

/* A step this slow warms everything up within its first moments. */
#define NO_WARM_UP_NS 2.5e8

#define MOST_WARM_UP_STEPS 1e10

double tl_undisturbed_share(const tl_trial *trial, const tl_batch *batch)
{
    bool is_told = !batch->waits && !trial->pace.threaded && !trial->listed->manual_time;
    return is_told && batch->cpu > 0 && batch->cpu < batch->wall ? batch->cpu / batch->wall : 1;
}

bool tl_timing_start(tl_timing *timing, tl_trial *trial, const tl_exact_launch *translated)
{
    *timing = (tl_timing){0};
    tl_runner *runner = &timing->runner;
    if (!tl_runner_start(runner, trial, TL_TIMED_PASS, translated))
        return false;
    timing->costs = tl_arena_alloc(&runner->arena, trial->suite->slots.count, sizeof(tl_reals));
    runner->over = !timing->costs;
    /* A long run is sized to dwarf its set-up, and a warm-up need not be. */
    bool brief = trial->pace.differential && trial->pace.batch_ns > TL_LONG_BATCH_NS;
    uint64_t steps = brief ? trial->pace.steps / 8 + 1 : trial->pace.steps;
    double asked_batches = trial->listed->warm_up_seconds * 1e9 / TL_MAX(trial->pace.batch_ns, 1);
    if (asked_batches > 1)
        steps = (uint64_t)TL_MIN((double)trial->pace.steps * asked_batches, MOST_WARM_UP_STEPS);
    if (trial->pace.step_ns < NO_WARM_UP_NS || trial->pace.differential || asked_batches > 0)
        tl_runner_order(runner, (tl_batch_order){.steps = steps});
    return !runner->over;
}

void tl_timing_expect(tl_timing *timing, uint64_t batches)
{
    timing->runner.request.later_steps = batches * timing->runner.trial->pace.steps;
}

static void note_batch(tl_timing *timing, const tl_batch *batch)
{
    const tl_batch *shorter = tl_runner_shorter(&timing->runner, batch);
    tl_trial *trial = timing->runner.trial;
    double steps = (double)(batch->steps - (shorter ? shorter->steps : 0));
    for (size_t i = 0; i < trial->suite->slots.count; i++) {
        double cost = tl_runner_cost(&timing->runner, i, batch, shorter);
        if (!tl_slot_is_in(&trial->suite->slots.items[i], TL_TIMED_PASS) || !isfinite(cost))
            continue;
        /* A median sheds the batches that were preempted, and a mean has to be rid of that time. */
        if (i == TL_TIME_SLOT && trial->pace.takes_means)
            cost *= tl_undisturbed_share(trial, batch);
        TL_APPEND(&timing->runner.arena, &timing->costs[i], cost);
        /* The least of the differences would be biased low, so each length has its own least. */
        tl_series *series = &trial->series[i];
        series->least_long = TL_MIN(series->least_long, batch->values.items[i] / steps);
        series->least_short =
            shorter ? TL_MIN(series->least_short, shorter->values.items[i] / steps) : 0;
        series->coverage = TL_MIN(series->coverage, batch->coverage.items[i]);
    }
    trial->overhead_ns = (batch->overhead - (shorter ? shorter->overhead : 0)) / steps;
    trial->timed_ns += batch->wall;
    trial->timed_cpu_ns += batch->cpu;
    trial->timed_own_cpu_ns += batch->own_cpu;
    trial->timed_waits += batch->waits - TL_MIN(shorter ? shorter->waits : 0, batch->waits);
    trial->result->steps = (uint64_t)steps;
}

const tl_batch *tl_timed_batch(const tl_runner *runner, uint64_t index, uint64_t count)
{
    return tl_runner_last(runner) -
           (count - 1 - index) * (runner->trial->pace.differential ? 2 : 1);
}

bool tl_timing_run(tl_timing *timing, uint64_t batches, bool keep)
{
    tl_runner *runner = &timing->runner;
    const tl_pace *pace = &runner->trial->pace;
    for (uint64_t i = 0; i < batches; i++)
        tl_runner_order_steps(runner, (tl_batch_order){pace->steps, .turn = timing->batches++});
    runner->request.later_steps -= TL_MIN(runner->request.later_steps, batches * pace->steps);
    if (!tl_runner_run(runner, keep))
        return false;
    for (uint64_t i = 0; i < batches; i++)
        note_batch(timing, tl_timed_batch(runner, i, batches));
    return true;
}

bool tl_timing_end(tl_timing *timing)
{
    tl_trial *trial = timing->runner.trial;
    tl_arena *arena = &trial->suite->run->arena;
    for (size_t i = 0; !timing->runner.over && i < trial->suite->slots.count; i++) {
        tl_reals *costs = &timing->costs[i];
        const tl_slot *slot = &trial->suite->slots.items[i];
        if (tl_slot_is_in(slot, TL_TIMED_PASS))
            TL_APPEND(arena, &trial->series[i].samples,
                      slot->noisy && !trial->pace.takes_means
                          ? tl_median(costs->items, costs->count)
                          : tl_mean(costs->items, costs->count));
    }
    const tl_call_report *call = timing->runner.over ? NULL : timing->runner.call;
    if (call && (call = tl_call_report_copy(arena, call)))
        TL_APPEND(arena, &trial->calls, *call);
    trial->result->workers += !timing->runner.over;
    return tl_runner_end(&timing->runner);
}
