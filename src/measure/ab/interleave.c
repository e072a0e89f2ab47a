/* A machine's speed wanders, and each process has a bias of its own. So the two sides alternate in
 * short batches on one processor, each pair of processes gives one change, and there are many. */
#include "measure/ab/interleave.h"

#include "core/base/monotonic.h"
#include "core/stats/verdict.h"
#include "measure/suite/passes.h"
#include "measure/suite/progress.h"
#include "measure/suite/timing.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_SECONDS 1.0
/* A gap this large between the mean change and the median one is a cost that few batches pay. */
#define RARE_COST 0.02
/* Short, so that most batches escape interruption, and neighbours meet the same machine. */
#define BATCH_NS 1.25e5

/* Beyond the fewest pairs that can give a verdict, so that one stray pair need not undo it. */
enum { SPARE_PAIRS = 3, USUAL_ROUNDS = 15, MOST_ROUNDS = 501 };

/* One benchmark, as the old program has it and as the new one does. */
typedef struct benchmark_pair {
    tl_trial *sides[2];
    /* For each of the new side's slots, these have one change from each pair of workers: the
     * median over its batches, and the change in their mean. */
    tl_reals *changes, *mean_changes;
    tl_arena *arena;
} benchmark_pair;

bool tl_interleave_needs_pair(const tl_bench_options *options, double usual_seconds,
                              uint64_t started_ns, size_t pairs, size_t family)
{
    if (options->exact || options->reps)
        return !options->exact && pairs < options->reps;
    double seconds = (double)(tl_monotonic_ns() - started_ns) / 1e9;
    return pairs < tl_pairs_needed(family, TL_ALPHA) + SPARE_PAIRS ||
           seconds < (options->time > 0 ? options->time : usual_seconds);
}

static bool is_live(const benchmark_pair *pair)
{
    return tl_trial_is_live(pair->sides[0]) && tl_trial_is_live(pair->sides[1]);
}

/* Steps may build up state, so both sides take the same number: the slower side's. */
static void equalise_steps(tl_pace *a, tl_pace *b)
{
    if (a->fixed_batch || b->fixed_batch)
        return;
    /* No other run has to repeat this count, so it can be long enough to take in a rare cost. */
    a->far_steps = b->far_steps = TL_MIN(a->far_steps, b->far_steps);
    a->counted_steps = b->counted_steps = a->far_steps;
    /* A long run has to dwarf its set-up, and a far faster side needs enough steps to be timed. */
    uint64_t fewer = TL_MIN(a->steps, b->steps), more = TL_MAX(a->steps, b->steps);
    if (more / 8 <= fewer)
        a->steps = b->steps = a->differential || b->differential ? more : fewer;
}

/* Starting a pair should not take much longer than timing it. */
static uint64_t rounds_for(const benchmark_pair *pair, uint64_t turns)
{
    const tl_pace *a = &pair->sides[0]->pace, *b = &pair->sides[1]->pace;
    double round_ns = fmax(a->batch_ns + b->batch_ns, 1);
    double rounds =
        fmax((a->start_ns + b->start_ns) / 2 / round_ns, fmin(USUAL_ROUNDS, 2e7 / round_ns));
    return ((uint64_t)fmin(rounds, MOST_ROUNDS) | 1) * turns;
}

static double mean_change(const tl_slot *slot, const tl_reals *old, const tl_reals *new)
{
    return tl_cost_change(tl_mean(old->items, old->count), tl_mean(new->items, new->count),
                          slot->about.unit);
}

static double pair_change(const tl_slot *slot, const tl_reals *old, const tl_reals *new,
                          tl_arena *arena)
{
    if (!slot->noisy || old->count != new->count)
        return mean_change(slot, old, new);
    tl_reals changes = {0};
    for (size_t i = 0; i < old->count; i++)
        TL_APPEND(arena, &changes, tl_cost_change(old->items[i], new->items[i], slot->about.unit));
    return tl_median(changes.items, changes.count);
}

static void note_changes(benchmark_pair *pair, tl_timing timings[2])
{
    const tl_suite *old = pair->sides[0]->suite, *new = pair->sides[1]->suite;
    for (size_t i = 0; i < new->slots.count; i++) {
        const tl_slot *slot = &new->slots.items[i], *was = TL_FIND(&old->slots, slot->about.name);
        if (!was || !tl_slot_is_in(slot, TL_TIMED_PASS) || !slot->about.unit)
            continue;
        const tl_reals *before = &timings[0].costs[was - old->slots.items],
                       *after = &timings[1].costs[i];
        if (before->count && after->count) {
            TL_APPEND(pair->arena, &pair->changes[i],
                      pair_change(slot, before, after, &timings[1].runner.arena));
            TL_APPEND(pair->arena, &pair->mean_changes[i], mean_change(slot, before, after));
        }
    }
}

/* A median ignores interruptions, but also a real cost that falls in few batches. Interruptions
 * favour neither side, so where pair after pair has a mean far from its median, the means are
 * right. */
static tl_reals choose_changes(const benchmark_pair *pair, size_t slot)
{
    tl_reals gaps = {0};
    const tl_reals *medians = &pair->changes[slot], *means = &pair->mean_changes[slot];
    for (size_t i = 0; i < medians->count && i < means->count; i++)
        TL_APPEND(pair->arena, &gaps,
                  tl_relative_change(1 + medians->items[i], 1 + means->items[i]));
    tl_sort(gaps.items, gaps.count);
    tl_interval gap = tl_median_interval(gaps.items, gaps.count, TL_ALPHA / 10);
    return gap.low > RARE_COST || gap.high < -RARE_COST ? *means : *medians;
}

/* Runs both sides, in a random order. */
static bool run_both(tl_timing timings[2], uint64_t batches, bool keep)
{
    size_t first = (size_t)random() % 2;
    return tl_timing_run(&timings[first], batches, keep) &&
           tl_timing_run(&timings[!first], batches, keep);
}

static void time_worker_pair(benchmark_pair *pair)
{
    tl_timing timings[2];
    size_t first = (size_t)random() % 2;
    bool going = tl_timing_start(&timings[first], pair->sides[first], NULL);
    going &= tl_timing_start(&timings[!first], pair->sides[!first], NULL);
    uint64_t rounds = going ? rounds_for(pair, timings[1].runner.turns) : 0;
    tl_timing_expect(&timings[0], rounds);
    tl_timing_expect(&timings[1], rounds);
    going = going && run_both(timings, 0, true); /* the set-up and the warm-up */
    while (going && rounds--)
        going = run_both(timings, 1, true);
    if (going && run_both(timings, 0, false))
        note_changes(pair, timings);
    tl_timing_end(&timings[0]);
    tl_timing_end(&timings[1]);
}

/* Workers inherit the controller's processor, and waking one there needs no other. */
static void time_pair(benchmark_pair *pair, uint64_t started_ns, size_t family, double share,
                      double weight)
{
    const tl_suite *suite = pair->sides[1]->suite;
    tl_cpus before;
    tl_cpus_allowed(&before);
    if (suite->target.cpus)
        tl_cpus_confine(suite->target.cpus);
    else if (!pair->sides[0]->pace.threaded && !pair->sides[1]->pace.threaded)
        tl_cpus_stay_here();
    double seconds = fmax(USUAL_SECONDS, pair->sides[1]->listed->least_seconds);
    double budget_ns = 1e9 * (suite->options->time > 0 ? suite->options->time : seconds);
    for (size_t pairs = 0; is_live(pair) && tl_interleave_needs_pair(suite->options, seconds,
                                                                     started_ns, pairs, family);
         pairs++) {
        double spent = fmin((double)(tl_monotonic_ns() - started_ns) / budget_ns, 1);
        tl_progress_show(share + weight * spent, "timing", pair->sides[1]->name);
        time_worker_pair(pair);
    }
    tl_cpus_confine(&before);
}

/* Before version 1.8, SkipWithError was Google Benchmark's only way to skip, as for a processor
 * that lacks an instruction. The same message from both sides is taken for that. */
static void skip_if_both_decline(benchmark_pair *pair)
{
    const char *old = pair->sides[0]->result->error, *new = pair->sides[1]->result->error;
    if (!pair->sides[1]->listed->google || pair->sides[1]->crashed || !old || !new ||
        strcmp(old, new) != 0)
        return;
    for (int i = 0; i < 2; i++) {
        pair->sides[i]->result->skipped = pair->sides[i]->result->error;
        pair->sides[i]->result->error = NULL;
    }
}

static void measure_pair(benchmark_pair *pair, size_t family, double share, double weight)
{
    uint64_t started_ns = tl_monotonic_ns();
    tl_progress_show(share, "counting", pair->sides[1]->name);
    for (int i = 0; i < 2; i++)
        tl_pass_pilot(pair->sides[i], BATCH_NS);
    skip_if_both_decline(pair);
    equalise_steps(&pair->sides[0]->pace, &pair->sides[1]->pace);
    for (int i = 0; i < 2 && is_live(pair); i++) {
        tl_pass_heap(pair->sides[i]);
        tl_pass_exact(pair->sides[i], false);
    }
    for (int i = 0; i < 2 && is_live(pair); i++)
        tl_pass_simulation(pair->sides[i], pair->sides[!i]);
    time_pair(pair, started_ns, family, share, weight);
    for (int i = 0; i < 2; i++) {
        if (pair->sides[i]->suite->options->latency)
            tl_pass_latency(pair->sides[i], 1e8);
        if (pair->sides[i]->suite->options->sites)
            tl_pass_sites(pair->sides[i]);
    }
}

static tl_trial *find_trial(tl_suite *suite, const char *name)
{
    /* The result's name is the one that a pair of different benchmarks shares. */
    const tl_run_benchmark *result = TL_FIND(&suite->run->benchmarks, name);
    return result ? &suite->trials.items[result - suite->run->benchmarks.items] : NULL;
}

/* A counter has one sample from each worker, so the nth on each side come from one pair. */
static void pair_counters(const tl_run_benchmark *old, const tl_run_benchmark *new,
                          const tl_run *run, tl_pairings *pairings, tl_arena *arena)
{
    TL_EACH(after, &new->per_step) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, after->name);
        const tl_figure *before = old ? TL_FIND(&old->per_step, after->name) : NULL;
        if (!before || !metric || !tl_metric_is_counter(metric) || !after->samples.count ||
            before->samples.count != after->samples.count)
            continue;
        tl_pairing pairing = {.name = new->name, .metric = after->name};
        for (size_t i = 0; i < after->samples.count; i++)
            TL_APPEND(arena, &pairing.changes,
                      tl_relative_change(before->samples.items[i], after->samples.items[i]));
        TL_APPEND(arena, pairings, pairing);
    }
}

void tl_interleave_suites(tl_suite *old, tl_suite *new, tl_pairings *pairings, tl_arena *arena)
{
    double weight = 1 / (double)TL_MAX(new->trials.count, 1);
    srandom((unsigned)tl_monotonic_ns());
    TL_EACH(trial, &new->trials) {
        benchmark_pair pair = {{find_trial(old, trial->result->name), trial}, .arena = arena};
        pair.changes = tl_arena_alloc(arena, new->slots.count, sizeof *pair.changes);
        pair.mean_changes = tl_arena_alloc(arena, new->slots.count, sizeof *pair.changes);
        if (!pair.sides[0] || !pair.changes || !pair.mean_changes) {
            tl_pass_pilot(trial, BATCH_NS); /* an added benchmark must at least run */
            continue;
        }
        measure_pair(&pair, new->trials.count, weight * (double)(trial - new->trials.items),
                     weight);
        for (size_t i = 0; i < new->slots.count; i++)
            if (pair.changes[i].count && !new->slots.items[i].hidden)
                TL_APPEND(arena, pairings,
                          {trial->result->name, new->slots.items[i].about.name,
                           choose_changes(&pair, i)});
    }
    tl_progress_clear();
    tl_suite_finish(old);
    tl_suite_finish(new);
    TL_EACH(benchmark, &new->run->benchmarks)
        pair_counters(TL_FIND(&old->run->benchmarks, benchmark->name), benchmark, new->run,
                      pairings, arena);
}
