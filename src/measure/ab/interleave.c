/* A machine's speed wanders, and each process has a bias of its own. So the two sides alternate in
 * short batches on one processor, each pair of processes gives one change, and there are many. */
#include "measure/ab/interleave.h"

#include "core/base/monotonic.h"
#include "measure/ab/looks.h"
#include "measure/ab/workers.h"
#include "measure/suite/crowding.h"
#include "measure/suite/passes.h"
#include "measure/suite/progress.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_SECONDS 1.0
/* Short, so that most batches escape interruption, and neighbours meet the same machine. */
#define BATCH_NS 1.25e5
/* For each worker that times single steps. */
#define LATENCY_NS 2e7

static const char *const percentiles[] = {"p50", "p90", "p99"};

/* One benchmark, as the old program has it and as the new one does. */
typedef struct tl_benchmark_pair {
    tl_trial *sides[2];
    tl_pair_changes *changes; /* for each of the new side's slots */
    tl_reals percentile_changes[TL_COUNT(percentiles)];
    tl_looks looks;
    size_t first_latency_pairs;
    /* With code placed at random. */
    tl_pair_changes placed;
    double placed_slowdown;
} tl_benchmark_pair;

static bool is_live(const tl_benchmark_pair *pair)
{
    return tl_trial_is_live(pair->sides[0]) && tl_trial_is_live(pair->sides[1]);
}

static double budget_seconds(const tl_benchmark_pair *pair)
{
    double asked = pair->sides[1]->suite->options->time;
    return asked > 0 ? asked : fmax(USUAL_SECONDS, pair->sides[1]->listed->least_seconds);
}

/* Steps may build up state, so both sides take the same number: the slower side's. A rare cost on
 * either side sets the number for both. */
static void equalise_steps(tl_pace *a, tl_pace *b)
{
    if (a->fixed_batch || b->fixed_batch)
        return;
    /* No other run has to repeat this count, so it can be longer than a lone benchmark's. */
    uint64_t counted = a->far_steps = b->far_steps = TL_MIN(a->far_steps, b->far_steps);
    uint64_t fewer = TL_MIN(a->steps, b->steps), more = TL_MAX(a->steps, b->steps);
    bool are_alike = more / TL_UNLIKE_SIDES <= fewer;
    a->counted_steps = a->mean_steps ? TL_MAX(a->counted_steps, counted) : counted;
    b->counted_steps = b->mean_steps ? TL_MAX(b->counted_steps, counted) : counted;
    if (are_alike) {
        a->counted_steps = b->counted_steps = TL_MAX(a->counted_steps, b->counted_steps);
        a->mean_steps = b->mean_steps = TL_MAX(a->mean_steps, b->mean_steps);
        /* A long run has to dwarf its set-up. */
        a->steps = b->steps = a->differential || b->differential ? more : fewer;
    }
    tl_pace_take_means(a);
    tl_pace_take_means(b);
    a->takes_means = b->takes_means = a->takes_means || b->takes_means;
}

/* Workers inherit the controller's processor, and waking one there needs no other. Returns the
 * processors to go back to. */
static tl_cpus confine_for(const tl_benchmark_pair *pair)
{
    const tl_suite *suite = pair->sides[1]->suite;
    tl_cpus before;
    tl_cpus_allowed(&before);
    if (suite->target.cpus)
        tl_cpus_confine(suite->target.cpus);
    else if (!pair->sides[0]->pace.threaded && !pair->sides[1]->pace.threaded)
        tl_cpus_stay_here();
    return before;
}

static void time_one_pair(tl_benchmark_pair *pair, tl_arena *arena)
{
    tl_crowding_begin(pair->sides[0]);
    tl_crowding_begin(pair->sides[1]);
    tl_worker_pair_time(pair->sides, NULL, pair->changes, arena);
    tl_crowding_end(pair->sides[0]);
    tl_crowding_end(pair->sides[1]);
}

static void time_single_steps(tl_benchmark_pair *pair, tl_arena *arena)
{
    double found[2][TL_COUNT(percentiles)];
    for (size_t i = 0, side = (size_t)random() % 2; i < 2; i++, side = !side) {
        tl_latency one = tl_latency_worker(pair->sides[side], LATENCY_NS);
        memcpy(found[side], (double[]){one.p50, one.p90, one.p99}, sizeof found[side]);
    }
    for (size_t i = 0; i < TL_COUNT(percentiles); i++)
        if (!isnan(found[0][i] + found[1][i]))
            TL_APPEND(arena, &pair->percentile_changes[i],
                      tl_cost_change(found[0][i], found[1][i], "ns"));
}

static void time_first_look(tl_interleaving *all, tl_benchmark_pair *pair, uint64_t started_ns,
                            double share)
{
    const tl_bench_options *options = all->new->options;
    double benchmarks = (double)all->new->trials.count, seconds = budget_seconds(pair);
    size_t *pairs = &pair->looks.first_pairs;
    tl_cpus before = confine_for(pair);
    for (; is_live(pair) && tl_first_look_goes_on(options, seconds, started_ns, *pairs, benchmarks);
         ++*pairs) {
        double spent = fmin((double)(tl_monotonic_ns() - started_ns) / 1e9 / seconds, 1);
        tl_progress_show(share + spent / benchmarks, "timing", pair->sides[1]->name);
        time_one_pair(pair, all->arena);
    }
    for (started_ns = tl_monotonic_ns();
         options->latency && is_live(pair) &&
         tl_first_look_goes_on(options, seconds, started_ns, pair->first_latency_pairs, benchmarks);
         pair->first_latency_pairs++)
        time_single_steps(pair, all->arena);
    tl_cpus_confine(&before);
}

static void time_further_look(tl_benchmark_pair *pair, tl_further_look look, tl_arena *arena)
{
    size_t timed = look.amount * pair->looks.first_pairs,
           single = look.amount * pair->first_latency_pairs;
    for (size_t i = 0;
         i < TL_MAX(timed, single) && is_live(pair) && tl_monotonic_ns() < look.end_ns; i++) {
        if (i < timed)
            time_one_pair(pair, arena);
        if (i < single)
            time_single_steps(pair, arena);
    }
}

/* Before version 1.8, SkipWithError was Google Benchmark's only way to skip, as for a processor
 * that lacks an instruction. The same message from both sides is taken for that. */
static void skip_if_both_decline(tl_benchmark_pair *pair)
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

static void measure_pair(tl_interleaving *all, tl_benchmark_pair *pair, double share)
{
    tl_progress_show(share, "counting", pair->sides[1]->name);
    for (int i = 0; i < 2; i++)
        tl_pass_pilot(pair->sides[i], BATCH_NS);
    skip_if_both_decline(pair);
    for (int i = 0; i < 2 && is_live(pair); i++)
        tl_pass_long(pair->sides[i], USUAL_SECONDS);
    uint64_t started_ns = tl_monotonic_ns();
    equalise_steps(&pair->sides[0]->pace, &pair->sides[1]->pace);
    for (int i = 0; i < 2 && is_live(pair); i++) {
        tl_pass_heap(pair->sides[i]);
        tl_pass_exact(pair->sides[i], false);
    }
    for (int i = 0; i < 2 && is_live(pair); i++)
        tl_pass_simulation(pair->sides[i], pair->sides[!i]);
    time_first_look(all, pair, started_ns, share);
    for (int i = 0; i < 2 && all->new->options->sites; i++)
        tl_pass_sites(pair->sides[i]);
}

static tl_pairing pairing_of(const tl_benchmark_pair *pair, const char *metric, tl_reals changes)
{
    const tl_trial *new = pair->sides[1];
    return tl_looks_pairing(&pair->looks, new->suite->options, new->result->name, metric, changes);
}

/* A counter has one sample from each worker, so the nth on each side come from one pair. */
static void pair_counters(tl_interleaving *all, const tl_benchmark_pair *pair)
{
    TL_EACH(after, &pair->sides[1]->result->per_step) {
        const tl_run_metric *metric = TL_FIND(&all->new->run->metrics, after->name);
        const tl_figure *before = TL_FIND(&pair->sides[0]->result->per_step, after->name);
        if (!before || !metric || !tl_metric_is_counter(metric) || !after->samples.count ||
            before->samples.count != after->samples.count)
            continue;
        tl_reals changes = {0};
        for (size_t i = 0; i < after->samples.count; i++)
            TL_APPEND(all->arena, &changes,
                      tl_relative_change(before->samples.items[i], after->samples.items[i]));
        TL_APPEND(all->arena, &all->pairings, pairing_of(pair, after->name, changes));
    }
}

static void add_pairings(tl_interleaving *all, const tl_benchmark_pair *pair)
{
    const tl_pace *pace = &pair->sides[1]->pace;
    for (size_t i = 0; i < all->new->slots.count; i++) {
        const tl_slot *slot = &all->new->slots.items[i];
        tl_pairing pairing = pairing_of(
            pair, slot->about.name, tl_pair_changes_choose(&pair->changes[i], pace, all->arena));
        if (i == TL_TIME_SLOT) {
            pairing.placed_changes = tl_pair_changes_choose(&pair->placed, pace, all->arena);
            pairing.placed_slowdown = pair->placed_slowdown;
        }
        if (pairing.changes.count && !slot->hidden)
            TL_APPEND(all->arena, &all->pairings, pairing);
    }
    for (size_t i = 0; i < TL_COUNT(percentiles); i++)
        if (pair->percentile_changes[i].count)
            TL_APPEND(all->arena, &all->pairings,
                      pairing_of(pair, percentiles[i], pair->percentile_changes[i]));
    pair_counters(all, pair);
}

static void summarise(tl_interleaving *all)
{
    tl_progress_clear();
    tl_suite_summarise(all->old);
    tl_suite_summarise(all->new);
    all->pairings.count = 0;
    TL_EACH(pair, &all->benchmarks)
        add_pairings(all, pair);
}

void tl_interleave_start(tl_interleaving *all, tl_suite *old, tl_suite *new, tl_arena *arena)
{
    *all = (tl_interleaving){.old = old, .new = new, .arena = arena};
    srandom((unsigned)tl_monotonic_ns());
    TL_EACH(trial, &new->trials) {
        tl_benchmark_pair pair = {
            .sides = {tl_trial_find(old, trial->result->name), trial},
            .changes = tl_arena_alloc(arena, new->slots.count, sizeof *pair.changes)};
        if (!pair.sides[0] || !pair.changes) {
            tl_pass_pilot(trial, BATCH_NS); /* an added benchmark must at least run */
            continue;
        }
        measure_pair(all, &pair, (double)(trial - new->trials.items) / (double)new->trials.count);
        TL_APPEND(arena, &all->benchmarks, pair);
    }
    summarise(all);
    tl_advise_on_benchmarks(old);
    tl_advise_on_benchmarks(new);
}

bool tl_interleave_further(tl_interleaving *all, const tl_comparison *comparison)
{
    bool has_more = false;
    TL_EACH(pair, &all->benchmarks) {
        if (!is_live(pair))
            continue;
        tl_further_look look =
            tl_further_look_begin(&pair->looks, comparison, pair->sides[1]->result->name,
                                  all->new->options, fmax(budget_seconds(pair), USUAL_SECONDS));
        if (look.need == TL_NEEDS_NOTHING)
            continue;
        has_more = true;
        tl_progress_show(1, look.activity, pair->sides[1]->name);
        tl_cpus before = confine_for(pair);
        if (look.need == TL_NEEDS_PAIRS)
            time_further_look(pair, look, all->arena);
        else
            pair->placed_slowdown = tl_worker_pairs_time_placed(
                pair->sides, look.amount, &pair->placed, all->arena, &pair->looks.why_unplaced);
        tl_cpus_confine(&before);
    }
    if (has_more)
        summarise(all);
    return has_more;
}
