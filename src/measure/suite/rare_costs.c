/* The long pass, which looks for a cost that few steps pay, such as a flush or a rehash.
 *
 * A user pays the mean, but a count over 100 steps or a median of short batches can miss such a
 * cost altogether. So one worker takes as many consecutive steps as Google Benchmark would, in
 * stretches of growing length. If a short stretch is cheaper than the whole, the other passes are
 * told to take means over enough steps. The translator's counts show that without noise. Where
 * there are none, times have to do. */
#include "measure/suite/counting.h"
#include "measure/suite/timing.h"
#include <math.h>

/* Google Benchmark aims at 1.4 times its least time of 0.5 s. */
#define USUAL_SECONDS 0.7

/* The worker stops early if its steps take this many times longer than the pilot's did, or if the
 * next stretch would bring its growth in memory to this much. */
#define MOST_SLOWDOWN 4
#define MOST_GROWTH_BYTES 512e6

/* How far a stretch may be from the mean and still stand for it. */
#define COUNT_TOLERANCE 0.01
#define NOISY_TOLERANCE 0.25
#define BRACKET_INSTRUCTIONS 16 /* by which the ends of a batch can put its count out */

enum { MOST_STRETCHES = 32, RISES_IN_A_TREND = 4 };
enum { BATCHES_IN_A_MEAN = 10, MEANS_IN_A_BATCH = 4 };

/* The costs that are followed. Work is in instructions. Without the translator it is in ns, and
 * also relative to the CPU baseline, since a slow spell of the machine looks like a dear stretch.
 */
enum { WORK, SYSCALLS, RELATIVE_TIME, COSTS };

typedef struct stretch {
    uint64_t steps, steps_so_far;
    double cost[COSTS], mean_so_far[COSTS]; /* per step */
} stretch;

typedef struct long_run {
    stretch stretches[MOST_STRETCHES];
    size_t count;
    bool is_counted;
    double tolerance;
    double spent_ns; /* undisturbed, if it got through all its stretches; otherwise 0 */
    double wall_ns;
} long_run;

static double seconds_to_cover(const tl_trial *trial, double usual_budget)
{
    const tl_bench_options *options = trial->suite->options;
    if (options->time > usual_budget)
        return USUAL_SECONDS + options->time - usual_budget;
    if (options->time > 0)
        return USUAL_SECONDS * options->time / usual_budget;
    if (trial->listed->least_seconds > 0)
        return trial->listed->least_seconds;
    if (options->reps && options->reps < TL_USUAL_WORKERS)
        return USUAL_SECONDS * (double)options->reps / TL_USUAL_WORKERS;
    return USUAL_SECONDS;
}

/* The stretches end after 1, 2, 5, 10, 20... steps, so that the figures stay round. With
 * tally_steps, each is a run of its own from the start, so there are fewer. */
static void plan_stretches(const tl_pace *pace, uint64_t total, long_run *run)
{
    static const uint64_t multiples[] = {1, 2, 5};
    uint64_t group = TL_MAX(pace->group, 1), done = 0;
    total = (total + group - 1) / group * group;
    for (uint64_t power = group; done < total; power *= 10) {
        for (size_t i = 0; i < (pace->differential ? 1 : TL_COUNT(multiples)) && done < total;
             i++) {
            uint64_t end = power * multiples[i];
            end = end + end / 2 > total ? total : end;
            run->stretches[run->count++] =
                (stretch){.steps = pace->differential ? end : end - done, .steps_so_far = end};
            done = end;
        }
    }
}

static double cost_of(const tl_runner *runner, const tl_traits *metric)
{
    int slot = tl_slot_number(runner->trial->suite, metric->name);
    const tl_batch *last = tl_runner_last(runner);
    return slot < 0 ? 0
                    : tl_runner_cost(runner, (size_t)slot, last, tl_runner_shorter(runner, last));
}

static void note_costs(const tl_runner *runner, bool is_counted, stretch *now)
{
    const tl_batch *batch = tl_runner_last(runner);
    if (!is_counted) {
        now->cost[WORK] = tl_undisturbed_share(runner->trial, batch) *
                          cost_of(runner, tl_built_in_find(TL_METRIC_TIME));
        now->cost[RELATIVE_TIME] = now->cost[WORK] / (batch->baseline > 0 ? batch->baseline : 1);
        return;
    }
    double counts[TL_EXACT_COUNTS];
    for (int i = 0; i < TL_EXACT_COUNTS; i++)
        counts[i] = cost_of(runner, tl_built_in_of(TL_FROM_EXACT, i));
    now->cost[WORK] =
        counts[TL_EXACT_INSTRUCTIONS] + TL_REP_ITERATION_WORK * counts[TL_EXACT_REP_ITERATIONS];
    now->cost[SYSCALLS] = counts[TL_EXACT_SYSCALLS];
}

/* Steps that grow dearer, as in a container that fills, have no mean to find. */
static bool is_growing(const long_run *run, size_t count)
{
    for (size_t i = 1; i <= RISES_IN_A_TREND; i++)
        if (count <= i || !(run->stretches[count - i].cost[WORK] >
                            run->stretches[count - i - 1].cost[WORK] * (1 + COUNT_TOLERANCE)))
            return false;
    return true;
}

/* Runs the planned stretches, and leaves in `run` those that it got through. */
static void run_stretches(tl_runner *runner, long_run *run, double seconds)
{
    const tl_pace *pace = &runner->trial->pace;
    uint64_t total = run->stretches[run->count - 1].steps_so_far;
    double spent_ns = 0, first_resident = 0;
    size_t done = 0;
    runner->request.reads_baseline = !run->is_counted;
    tl_runner_order(runner, (tl_batch_order){.steps = 1}); /* lazy initialisation */
    for (bool goes_on = true; goes_on && done < run->count;) {
        stretch *now = &run->stretches[done];
        tl_runner_order_steps(runner, (tl_batch_order){.steps = now->steps});
        runner->request.later_steps = total - now->steps_so_far;
        if (!tl_runner_run(runner, true))
            break;
        note_costs(runner, run->is_counted, now);
        const tl_batch *batch = tl_runner_last(runner);
        first_resident = done ? first_resident : batch->resident;
        spent_ns += batch->wall * tl_undisturbed_share(runner->trial, batch);
        run->wall_ns += batch->wall;
        if (++done == run->count)
            break;
        double longer = (double)now[1].steps_so_far / (double)now->steps_so_far;
        goes_on = spent_ns * longer < MOST_SLOWDOWN * seconds * 1e9 + pace->start_ns &&
                  !((batch->resident - first_resident) * longer > MOST_GROWTH_BYTES);
    }
    /* A loop whose length was promised would otherwise go on to its end. */
    if (done < run->count)
        tl_child_stop(&runner->connection.child, 0, 0);
    else
        tl_runner_run(runner, false);
    run->spent_ns = done == run->count ? spent_ns : 0;
    run->count = done;
}

/* A benchmark that cannot take so many steps keeps its figures, so a failure is not recorded. */
static long_run run_worker(tl_trial *trial, uint64_t steps, double seconds)
{
    tl_suite *suite = trial->suite;
    const tl_slot *instructions = TL_FIND(&suite->slots, TL_METRIC_INSTRUCTIONS);
    tl_exact_launch launch = {0};
    long_run run = {0};
    run.is_counted =
        instructions && !instructions->about.missing &&
        !tl_exact_prepare(&launch, tl_bench_target_path(&suite->target, &suite->run->arena),
                          &(tl_exact_options){.level = suite->cpu_level});
    run.tolerance = run.is_counted && !trial->pace.threaded ? COUNT_TOLERANCE : NOISY_TOLERANCE;
    if (!run.is_counted && (suite->options->exact || trial->listed->manual_time))
        return run;
    tl_runner runner;
    double spent_ns = trial->spent_ns;
    plan_stretches(&trial->pace, steps, &run);
    tl_runner_start(&runner, trial, run.is_counted ? TL_EXACT_PASS : TL_TIMED_PASS,
                    run.is_counted ? &launch : NULL);
    run_stretches(&runner, &run, seconds);
    tl_runner_stop(&runner);
    if (run.is_counted)
        tl_exact_release(&launch);
    trial->spent_ns = spent_ns;
    trial->result->error = trial->result->skipped = NULL;
    return run;
}

static void work_out_means(long_run *run)
{
    for (stretch *now = run->stretches; now < run->stretches + run->count; now++) {
        double weight = (double)now->steps / (double)now->steps_so_far;
        for (int i = 0; i < COSTS; i++)
            now->mean_so_far[i] =
                weight * now->cost[i] + (weight < 1 ? (1 - weight) * now[-1].mean_so_far[i] : 0);
    }
}

/* What one cost says of the steps. Each number is 0 if the usual steps will do. */
typedef struct unevenness {
    uint64_t mean_steps, counted_steps;
    double share;
} unevenness;

static unevenness find_unevenness(const long_run *run, int cost, uint64_t usual_counted)
{
    const stretch *first = run->stretches, *last = first + run->count - 1;
    double mean = last->mean_so_far[cost], cheapest = mean;
    double ends = cost == WORK && run->is_counted ? BRACKET_INSTRUCTIONS : 0;
    for (const stretch *s = first; s <= last; s++)
        cheapest = TL_MIN(cheapest, s->cost[cost] + ends / (double)s->steps);
    double slack = TL_MAX(run->tolerance * mean, TL_RARE_COST_ERROR * (mean - cheapest));
    /* The mean has to reach past a cheap stretch, and the count past a usual count that is low. */
    bool has_cheap_stretch = false, is_count_low = false;
    unevenness found = {0};
    for (const stretch *s = first; s <= last; s++) {
        double excess = s->mean_so_far[cost] - mean;
        double error = slack + ends * (double)(s - first + 1) / (double)s->steps_so_far;
        bool is_fair = fabs(excess) <= error;
        has_cheap_stretch |= s->cost[cost] + ends / (double)s->steps < mean - slack;
        is_count_low |= s->steps_so_far == usual_counted && -excess > error;
        if (is_fair && has_cheap_stretch && !found.mean_steps)
            found.mean_steps = s->steps_so_far;
        if (is_fair && is_count_low && !found.counted_steps)
            found.mean_steps = found.counted_steps = s->steps_so_far;
    }
    found.share = found.mean_steps ? 1 - cheapest / mean : 0;
    return found;
}

/* Returns the steps that it takes to meet a system call that comes seldom, or 0. One call may cost
 * more than all the instructions, so any counts. But malloc makes some as it warms up, so only a
 * rate that lasts into the final two stretches does. */
static uint64_t steps_for_rare_calls(const long_run *run)
{
    const stretch *first = run->stretches, *last = first + run->count - 1;
    double rate = last > first ? (last->cost[SYSCALLS] + last[-1].cost[SYSCALLS]) / 2 : 0;
    double usual = last->cost[SYSCALLS];
    for (const stretch *s = first; s <= last; s++)
        usual = TL_MIN(usual, s->cost[SYSCALLS]);
    uint64_t steps = 0;
    for (const stretch *s = first; s <= last; s++)
        if (s->cost[SYSCALLS] < (usual + rate) / 2)
            steps = s < last ? s[1].steps_so_far : s->steps_so_far;
    return steps;
}

static unevenness judge(long_run *run, const tl_pace *pace)
{
    if (!run->count || is_growing(run, run->count))
        return (unevenness){0};
    work_out_means(run);
    unevenness work = find_unevenness(run, WORK, pace->counted_steps);
    if (!run->is_counted)
        return find_unevenness(run, RELATIVE_TIME, 0).mean_steps ? work : (unevenness){0};
    uint64_t for_calls = pace->threaded ? 0 : steps_for_rare_calls(run);
    work.mean_steps = TL_MAX(work.mean_steps, for_calls);
    if (for_calls > pace->counted_steps)
        work.counted_steps = TL_MAX(work.counted_steps, for_calls);
    return work;
}

/* A disturbance seldom falls on the same stretch twice, so each keeps the lesser of its costs. */
static void combine(long_run *run, const long_run *again)
{
    run->count = TL_MIN(run->count, again->count);
    for (size_t i = 0; i < run->count; i++) {
        double *cost = run->stretches[i].cost;
        const double *other = again->stretches[i].cost;
        if (fabs(cost[WORK] - other[WORK]) > COUNT_TOLERANCE * cost[WORK])
            run->tolerance = NOISY_TOLERANCE;
        for (int j = 0; j < COSTS; j++)
            cost[j] = TL_MIN(cost[j], other[j]);
    }
}

/* A median of batches will do only if each batch holds several fair means. */
static bool misleads_median(uint64_t mean_steps, const tl_pace *pace)
{
    return mean_steps * MEANS_IN_A_BATCH > pace->steps;
}

static uint64_t steps_in(const tl_pace *pace, double seconds)
{
    return (uint64_t)TL_MIN(seconds * 1e9 / TL_MAX(pace->step_wall_ns, 0.1), TL_MOST_STEPS);
}

static bool is_enough_to_search(const tl_pace *pace, uint64_t steps)
{
    return steps > 2 * TL_MAX(pace->group, 1);
}

void tl_pass_long(tl_trial *trial, double usual_budget)
{
    tl_pace *pace = &trial->pace;
    const tl_bench_options *options = trial->suite->options;
    double seconds = seconds_to_cover(trial, usual_budget);
    uint64_t steps = steps_in(pace, seconds);
    if (!tl_trial_is_live(trial) || pace->fixed_batch || options->steps || options->no_fork)
        return;
    /* A benchmark's own least time is as far as Google Benchmark would look too. */
    bool is_by_flag = options->time > 0 || !(trial->listed->least_seconds > 0);
    if (is_by_flag && seconds < USUAL_SECONDS / 2 &&
        is_enough_to_search(pace, steps_in(pace, USUAL_SECONDS)))
        trial->suite->cut_search_ns = seconds * 1e9;
    if (!is_enough_to_search(pace, steps))
        return;
    long_run run = run_worker(trial, steps, seconds);
    /* A pilot that was preempted makes the steps look slow, and then too few were planned. */
    if (run.spent_ns > 0 && run.wall_ns * MOST_SLOWDOWN < seconds * 1e9 &&
        (double)steps < TL_MOST_STEPS) {
        steps = (uint64_t)TL_MIN((double)steps * seconds * 1e9 / run.spent_ns, TL_MOST_STEPS);
        run = run_worker(trial, steps, seconds);
    }
    unevenness found = judge(&run, pace);
    if (misleads_median(found.mean_steps, pace) || found.counted_steps) {
        long_run again = run_worker(trial, steps, seconds);
        combine(&run, &again);
        found = judge(&run, pace);
    }
    if (run.count && !is_growing(&run, run.count))
        trial->result->covered_steps = run.stretches[run.count - 1].steps_so_far;
    trial->result->rare_share = found.mean_steps ? found.share : NAN;
    pace->mean_steps = found.mean_steps;
    /* The repeatable figures must not depend on what a clock said. */
    if (run.is_counted && found.counted_steps)
        pace->counted_steps = found.counted_steps;
}

void tl_pace_take_means(tl_pace *pace)
{
    pace->takes_means = misleads_median(pace->mean_steps, pace);
    if (pace->mean_steps <= pace->steps)
        return;
    uint64_t batches = pace->differential ? 1 : BATCHES_IN_A_MEAN;
    uint64_t steps = (pace->mean_steps + batches - 1) / batches;
    pace->batch_ns += ((double)steps - (double)pace->steps) * pace->step_wall_ns;
    pace->steps = steps;
}

uint64_t tl_pace_whole_means(const tl_pace *pace, uint64_t batches)
{
    /* One side of a comparison takes means for the other's sake, with no rare cost of its own. */
    if (!pace->takes_means || !pace->mean_steps)
        return batches;
    uint64_t each = (pace->mean_steps + pace->steps - 1) / pace->steps;
    return (batches + each - 1) / each * each;
}
