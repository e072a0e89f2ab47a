#include "measure/ab/workers.h"

#include "core/stats/pairing.h"
#include "measure/suite/passes.h"
#include "measure/suite/timing.h"
#include <math.h>
#include <stdlib.h>

/* A gap this large between the mean change and the median one is a cost that few batches pay. */
#define RARE_COST 0.02
/* Slow batches get fewer than the usual rounds, so that they take about this long. */
#define USUAL_PAIR_NS 2e7

/* About what it takes to order a batch and read its reply. */
#define MESSAGES_NS 1e5

enum { USUAL_ROUNDS = 15, MOST_ROUNDS = 501 };

/* Starting a pair should not take much longer than timing it. */
static uint64_t rounds_for(tl_trial *const sides[2], uint64_t turns)
{
    const tl_pace *a = &sides[0]->pace, *b = &sides[1]->pace;
    double round_ns = a->batch_ns + b->batch_ns + 2 * MESSAGES_NS;
    double wanted = fmax((a->start_ns + b->start_ns) / 2 / round_ns,
                         fmin(USUAL_ROUNDS, USUAL_PAIR_NS / round_ns));
    uint64_t rounds = (uint64_t)fmin(wanted, MOST_ROUNDS) | 1;
    return TL_MAX(tl_pace_whole_means(a, rounds), tl_pace_whole_means(b, rounds)) * turns;
}

static double mean_change(const tl_slot *slot, const tl_reals *old, const tl_reals *new)
{
    return tl_cost_change(tl_mean(old->items, old->count), tl_mean(new->items, new->count),
                          slot->about.unit);
}

static double median_change(const tl_slot *slot, const tl_reals *old, const tl_reals *new,
                            tl_arena *arena)
{
    if (!slot->noisy || old->count != new->count)
        return mean_change(slot, old, new);
    tl_reals changes = tl_cost_changes(arena, old, new, slot->about.unit);
    return tl_median(changes.items, changes.count);
}

static void note_changes(tl_timing timings[2], tl_pair_changes *changes, tl_arena *arena)
{
    const tl_suite *old = timings[0].runner.trial->suite, *new = timings[1].runner.trial->suite;
    for (size_t i = 0; i < new->slots.count; i++) {
        const tl_slot *slot = &new->slots.items[i];
        int was = tl_slot_number(old, slot->about.name);
        if (was < 0 || !tl_slot_is_in(slot, TL_TIMED_PASS) || !slot->about.unit)
            continue;
        const tl_reals *before = &timings[0].costs[was], *after = &timings[1].costs[i];
        if (before->count && after->count) {
            TL_APPEND(arena, &changes[i].of_medians,
                      median_change(slot, before, after, &timings[1].runner.arena));
            TL_APPEND(arena, &changes[i].of_means, mean_change(slot, before, after));
        }
    }
}

/* A median ignores interruptions, but also a real cost that falls in few batches. Interruptions
 * favour neither side, so where pair after pair has a mean far from its median, the means are
 * right. */
tl_reals tl_pair_changes_choose(const tl_pair_changes *changes, const tl_pace *pace,
                                tl_arena *arena)
{
    tl_reals gaps = {0};
    const tl_reals *medians = &changes->of_medians, *means = &changes->of_means;
    for (size_t i = 0; i < medians->count && i < means->count; i++)
        TL_APPEND(arena, &gaps, tl_relative_change(1 + medians->items[i], 1 + means->items[i]));
    tl_sort(gaps.items, gaps.count);
    tl_interval gap = tl_median_interval(gaps.items, gaps.count, TL_ALPHA / 10);
    return pace->takes_means || gap.low > RARE_COST || gap.high < -RARE_COST ? *means : *medians;
}

/* Runs both sides, in a random order. */
static bool run_both(tl_timing timings[2], uint64_t batches, bool keep)
{
    size_t first = (size_t)random() % 2;
    return tl_timing_run(&timings[first], batches, keep) &&
           tl_timing_run(&timings[!first], batches, keep);
}

void tl_worker_pair_time(tl_trial *const sides[2], const tl_exact_launch launches[2],
                         tl_pair_changes *changes, tl_arena *arena)
{
    tl_timing timings[2];
    bool going = true;
    for (size_t i = 0, side = (size_t)random() % 2; i < 2; i++, side = !side)
        going &= tl_timing_start(&timings[side], sides[side], launches ? &launches[side] : NULL);
    uint64_t rounds = going ? rounds_for(sides, timings[1].runner.turns) : 0;
    tl_timing_expect(&timings[0], rounds);
    tl_timing_expect(&timings[1], rounds);
    going = going && run_both(timings, 0, true); /* the set-up and the warm-up */
    while (going && rounds--)
        going = run_both(timings, 1, true);
    if (going && run_both(timings, 0, false))
        note_changes(timings, changes, arena);
    tl_timing_end(&timings[0]);
    tl_timing_end(&timings[1]);
}

/* Returns why the pair could not be timed, or NULL. */
static const char *time_placed_pair(tl_trial *const sides[2], tl_pair_changes *changes,
                                    tl_arena *arena)
{
    /* At the machine's own level, both sides choose the code that they ran natively. */
    tl_exact_options options = {.level = TL_CPU_NATIVE, .placement_seed = (uint64_t)random() + 1};
    tl_exact_launch launches[2] = {0};
    const char *why = NULL;
    for (int i = 0; i < 2 && !why; i++)
        if (tl_exact_prepare(&launches[i], tl_bench_target_path(&sides[i]->suite->target, arena),
                             &options))
            why = tl_arena_copy(arena, launches[i].why);
    if (!why)
        tl_worker_pair_time(sides, launches, changes, arena);
    for (int i = 0; i < 2; i++) {
        tl_exact_release(&launches[i]);
        if (!why && !tl_trial_is_live(sides[i]))
            why = "the benchmark did not run under the translator";
    }
    return why;
}

double tl_worker_pairs_time_placed(tl_trial *const sides[2], size_t pairs, tl_pair_changes *changes,
                                   tl_arena *arena, const char **why)
{
    tl_run_benchmark results[2] = {0};
    tl_trial copies[2];
    for (int i = 0; i < 2; i++)
        copies[i] = (tl_trial){
            .name = sides[i]->name,
            .suite = sides[i]->suite,
            .result = &results[i],
            .pace = sides[i]->pace,
            .series = tl_arena_alloc(arena, sides[i]->suite->slots.count, sizeof(tl_series)),
            .listed = sides[i]->listed};
    tl_pair_changes *all = tl_arena_alloc(arena, sides[1]->suite->slots.count, sizeof *all);
    *why = arena->failed ? "there was not enough memory" : NULL;
    if (*why)
        return NAN;
    all[TL_TIME_SLOT] = *changes;
    while (pairs-- && !*why)
        *why = time_placed_pair((tl_trial *[]){&copies[0], &copies[1]}, all, arena);
    *changes = all[TL_TIME_SLOT];
    return *why ? NAN
                : tl_median_of(arena, &copies[0].series[TL_TIME_SLOT].samples) /
                      tl_median_of(arena, &sides[0]->series[TL_TIME_SLOT].samples);
}
