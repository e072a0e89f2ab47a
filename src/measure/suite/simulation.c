/* The pass on the simulated processor. A worker warms its caches and predictors with some steps,
 * and is measured over the steps that follow. Both numbers come from exact counts and never from a
 * time, so that every machine simulates the same work. */
#include "core/view/simulated.h"
#include "measure/suite/counting.h"
#include <math.h>
#include <tally/meter.h>

/* Amounts of work, in instructions: see tl_pace. Short steps do the usual amount to warm up, and as
 * much again to be measured, which gives a growing array's doubling its fair share. */
#define USUAL_WORK 2e6
#define TRAINING_WORK 16e6 /* for up to TRAINING_STEPS, in which the predictor learns an input */
#define SETTLING_WORK 2e8  /* a shorter step warms up twice, as malloc adapts to the first */
#define REPEATED_WORK 1e8  /* a worker that does more is not checked by a second */
#define UNASKED_WORK 4e9   /* more than this is simulated only on request */
#define UNEVEN_WORK 1e9    /* and so is more than this, for the sake of a rare cost */
enum { TRAINING_STEPS = 16 };

/* A step that misses the last-level cache once in this many cycles may not be warm yet. */
#define CYCLES_PER_TELLING_MISS 2e4
#define LONGEST_WARM_UP_CYCLES 256e6
enum { MOST_EXTENSION = 16 };

#define SAME_WORK 0.01 /* steps are even if their instructions agree this closely in two passes */
#define GROWING 4      /* and growing if the later ones take this many times more */

#define RESOLUTION 1e3 /* a figure is rounded to one part in this, which drops the loop's ends */
enum { STUB_INSTRUCTIONS = 2, STUB_CYCLES = 100 };

typedef struct simulation_plan {
    uint64_t warm_up, measured; /* steps */
} simulation_plan;

/* What one worker found. */
typedef struct simulated_worker {
    double costs[TALLY_MAX_METRICS]; /* per step, for each slot */
    double warm_up_misses;           /* in the last-level cache */
} simulated_worker;

/* The greatest power of two in `count`, and at least 1. Then an edit seldom changes the number of
 * steps, and an input that repeats every 2^n steps is covered evenly. */
static uint64_t power_of_two(double count)
{
    uint64_t power = 1;
    while (2 * (double)power <= count)
        power *= 2;
    return power;
}

static double exact_cost(const tl_trial *trial, bool far)
{
    int slot = tl_slot_number(trial->suite, TL_METRIC_INSTRUCTIONS);
    if (slot < 0 || !trial->series[slot].samples.count)
        return NAN;
    return far ? trial->series[slot].far_cost : trial->series[slot].samples.items[0];
}

static simulation_plan plan_for(const tl_trial *trial, double step_work)
{
    const tl_pace *pace = &trial->pace;
    uint64_t set_steps = trial->suite->options->steps;
    if (pace->differential && pace->fixed_batch)
        return (simulation_plan){1, pace->fixed_batch - 1};
    /* Steps that grow dearer have no steady state, and might never end. */
    if (exact_cost(trial, true) > GROWING * exact_cost(trial, false))
        return (simulation_plan){1, pace->counted_steps};
    uint64_t unit = TL_MAX(TL_MAX(pace->fixed_batch, pace->group), 1);
    double work = TL_MAX(step_work, 1) * (double)unit;
    double training = TL_MIN(TRAINING_WORK / work, TRAINING_STEPS);
    if (work < SETTLING_WORK)
        training = TL_MAX(training, 2);
    simulation_plan plan = {unit * power_of_two(TL_MAX(USUAL_WORK / work, training)),
                            unit * power_of_two(USUAL_WORK / work)};
    /* A step that waits in the kernel is slow, whatever it counts. */
    if (pace->counted_steps < TL_USUAL_COUNTED_STEPS && pace->step_syscalls > 0)
        plan = (simulation_plan){TL_MIN(plan.warm_up, pace->counted_steps),
                                 TL_MIN(plan.measured, pace->counted_steps)};
    if (set_steps && !pace->fixed_batch)
        plan.measured = set_steps;
    return plan;
}

static double work_of(const tl_trial *trial, simulation_plan plan)
{
    const tl_pace *pace = &trial->pace;
    uint64_t steps = (pace->differential ? 3 : 1) * plan.warm_up + plan.measured;
    return pace->start_work + pace->step_work * (double)steps;
}

/* With tally_steps, every run starts from its set-up. So the short run is the warm-up alone, and
 * the long one goes on from there. The run before them leaves both an equally trained predictor. */
static void order_batches(tl_runner *runner, simulation_plan plan)
{
    tl_runner_order(runner, (tl_batch_order){.steps = plan.warm_up});
    if (runner->trial->pace.differential) {
        tl_runner_order(runner, (tl_batch_order){.steps = plan.warm_up, .weight = -1});
        plan.measured += plan.warm_up;
    }
    tl_runner_order(runner, (tl_batch_order){.steps = plan.measured, .weight = 1});
}

/* The figure of a metric that the user has not asked for is NaN. */
static double value_of(const tl_suite *suite, const double *values, const char *metric)
{
    int slot = tl_slot_number(suite, metric);
    return slot < 0 ? NAN : values[slot];
}

/* No cost is below 0. NaN stays NaN. */
static double rounded(double cost, double parts)
{
    if (!(cost > 0))
        return isnan(cost) ? cost : 0;
    return (double)(uint64_t)(cost * parts + 0.5) / parts;
}

/* Rounding, and taking out our own overhead, must leave the kinds of cycles adding up. */
static void settle_costs(const tl_suite *suite, double *costs, uint64_t steps)
{
    double parts = TL_MIN((double)steps, RESOLUTION);
    for (size_t i = 0; i < suite->slots.count; i++)
        costs[i] = rounded(costs[i], parts);
    double excess = -value_of(suite, costs, TL_METRIC_SIM_CYCLES), *greatest = NULL;
    for (int kind = 0; kind < TL_CYCLE_KINDS; kind++) {
        int slot = tl_slot_number(suite, tl_cycle_kinds[kind].metric);
        if (slot < 0)
            return;
        double *part = &costs[slot];
        excess += *part;
        greatest = !greatest || *part > *greatest ? part : greatest;
    }
    if (!isnan(excess))
        *greatest = rounded(*greatest - excess, parts);
}

static void take_reply(const tl_runner *runner, uint64_t steps, simulated_worker *found)
{
    const tl_suite *suite = runner->trial->suite;
    const tl_batch *first = runner->reply.batches.items, *last = tl_runner_last(runner);
    for (size_t i = 0; i < suite->slots.count; i++)
        found->costs[i] = tl_runner_cost(runner, i, last, tl_runner_shorter(runner, last));
    settle_costs(suite, found->costs, steps);
    found->warm_up_misses = value_of(suite, first->values.items, TL_METRIC_SIM_LLC_MISSES);
}

/* Runs one worker. `profile` may be NULL. Returns whether there are figures. */
static bool simulate(tl_trial *trial, simulation_plan plan, tl_run_code **profile,
                     simulated_worker *found)
{
    tl_translated_worker worker;
    if (!tl_translated_worker_start(&worker, trial, TL_SIMULATED_PASS, profile))
        return false;
    order_batches(&worker.runner, plan);
    if (tl_runner_run(&worker.runner, false))
        take_reply(&worker.runner, plan.measured, found);
    return tl_translated_worker_end(&worker, plan.measured, profile);
}

/* How many times longer the warm-up has to be, if the last-level cache may still be filling. Twice
 * its size in misses shows that the working set will never fit. */
static uint64_t extension(const tl_trial *trial, simulation_plan plan,
                          const simulated_worker *found)
{
    const tl_suite *suite = trial->suite;
    double cycles = value_of(suite, found->costs, TL_METRIC_SIM_CYCLES);
    double misses = value_of(suite, found->costs, TL_METRIC_SIM_LLC_MISSES);
    double lines = (double)suite->processor.caches[TL_SIM_LLC].bytes / TL_SIM_LINE;
    if (plan.warm_up <= 2 || !(misses * CYCLES_PER_TELLING_MISS > cycles) ||
        found->warm_up_misses >= 2 * lines || trial->pace.step_syscalls >= 1)
        return 1;
    return power_of_two(
        TL_MIN(LONGEST_WARM_UP_CYCLES / (cycles * (double)plan.warm_up), MOST_EXTENSION));
}

/* Whether these steps did the same work as the exact pass's, so that their number is no matter. */
static bool is_even(const tl_trial *trial, const simulated_worker *found)
{
    double counted = exact_cost(trial, false);
    return fabs(value_of(trial->suite, found->costs, TL_METRIC_INSTRUCTIONS) - counted) <=
           SAME_WORK * counted;
}

static void add_samples(tl_trial *trial, simulation_plan plan, const simulated_worker *found)
{
    tl_suite *suite = trial->suite;
    for (size_t i = 0; i < suite->slots.count; i++) {
        if (!tl_slot_is_in(&suite->slots.items[i], TL_SIMULATED_PASS))
            continue;
        TL_APPEND(&suite->run->arena, &trial->series[i].samples, found->costs[i]);
        trial->series[i].steps = is_even(trial, found) ? 0 : plan.measured;
    }
}

/* The call that ends the loop passes through a stub of the linker's, in the user's program. */
static bool is_more_than_stub(const tl_run_cost *function, double steps)
{
    return function->file || function->instructions * steps > STUB_INSTRUCTIONS ||
           tl_cost_value(function, TL_METRIC_SIM_CYCLES) * steps > STUB_CYCLES;
}

static void record(tl_trial *trial, simulation_plan plan, tl_run_code *profile)
{
    tl_run_code *code = trial->result->exact;
    if (!code)
        return;
    code->warm_up_steps = plan.warm_up;
    code->simulated_steps = plan.measured;
    if (!profile)
        return;
    TL_KEEP(function, &profile->functions, is_more_than_stub(function, (double)plan.measured));
    tl_code_add_simulated(&trial->suite->run->arena, code, profile);
}

static void measure(tl_trial *trial, simulation_plan plan, bool is_thorough)
{
    tl_run_code *profile = NULL, **wanted = trial->result->exact->functions.count ? &profile : NULL;
    simulated_worker found = {0};
    if (!simulate(trial, plan, wanted, &found))
        return;
    uint64_t longer = extension(trial, plan, &found);
    plan.warm_up *= longer;
    if (!is_even(trial, &found) && !trial->suite->options->steps && !trial->pace.mean_steps)
        plan.measured *= longer;
    if (longer > 1 && !simulate(trial, plan, wanted, &found))
        return;
    add_samples(trial, plan, &found);
    record(trial, plan, profile);
    /* A second worker would only confirm a figure whose exact counts were steady, so it is left
     * out where the user is waiting for a quick answer, or it would take long. */
    bool is_long = work_of(trial, plan) > REPEATED_WORK;
    bool is_in_doubt = trial->pace.threaded || tl_pass_varied(trial, TL_EXACT_PASS);
    if (!is_in_doubt && (is_long || !is_thorough))
        return;
    for (int done = 1; tl_pass_needs_repeat(trial, TL_SIMULATED_PASS, done); done++) {
        if ((is_long && done > 1) || !simulate(trial, plan, NULL, &found))
            return;
        add_samples(trial, plan, &found);
    }
}

/* What the translator cannot count, it cannot simulate, and for the same reason. */
static void share_exact_reason(tl_trial *trial)
{
    const tl_slot *slot = TL_FIND(&trial->suite->slots, TL_METRIC_INSTRUCTIONS);
    const char *why = slot ? trial->series[slot - trial->suite->slots.items].why : NULL;
    if (slot && slot->about.missing)
        tl_pass_lose(trial, TL_SIMULATED_PASS, slot->about.missing, true);
    else
        tl_pass_lose(trial, TL_SIMULATED_PASS, why ? why : "it has no exact counts", false);
}

void tl_pass_simulation(tl_trial *trial, const tl_trial *other_side)
{
    if (!tl_trial_is_live(trial) || !tl_suite_needs(trial->suite, TL_SIMULATED_PASS))
        return;
    if (isnan(exact_cost(trial, false)) || !trial->result->exact) {
        share_exact_reason(trial);
        return;
    }
    double work = trial->pace.step_work, other = other_side ? other_side->pace.step_work : 0;
    simulation_plan plan =
        plan_for(trial, other > work && other < TL_UNLIKE_SIDES * work ? other : work);
    bool may_be_long = tl_bench_asks_to_simulate(trial->suite->options);
    if (may_be_long || TL_MAX(work, other) * (double)trial->pace.mean_steps <= UNEVEN_WORK)
        plan.measured = TL_MAX(plan.measured, trial->pace.mean_steps);
    if (work_of(trial, plan) > UNASKED_WORK && !may_be_long)
        tl_pass_lose(trial, TL_SIMULATED_PASS,
                     "it is too much work to simulate unasked; --simulate asks for it", false);
    else
        measure(trial, plan, other_side || trial->suite->options->exact);
}

void tl_pass_simulated_code(tl_trial *trial, uint64_t warm_up, uint64_t measured)
{
    tl_run_code *profile = NULL;
    simulated_worker found;
    simulation_plan plan = {warm_up, measured};
    if (simulate(trial, plan, &profile, &found))
        record(trial, plan, profile);
}
