#include "measure/suite/slow_spells.h"

#include "core/run/baseline.h"
#include "core/stats/sample.h"
#include "core/view/text.h"
#include "measure/suite/timing.h"
#include "runtime/process/baseline.h"
#include <math.h>

/* Readings at full speed lie within 5% of each other, and those in a slow spell 30% to 90% above.
 */
#define FULL_SPEED_RANGE 1.15
#define SLOW_SPELL_EDGE 1.25

/* A slow spell has better and worse stretches, up to 30% apart, and the better ones must not pass
 * for full speed. So the two speeds have to differ by more than that. */
#define LEAST_SLOWDOWN 1.4

/* Between two speeds there are few readings. If there are more than this for each at the higher
 * speed, that is only the edge of a wide scatter, and not the best that the machine can do. */
#define MOST_IN_BETWEEN 0.5

/* A median shrugs off spells that take less than this share of the batches. */
#define LEAST_SLOW_SHARE 0.15

/* The probe cools the first cache, which a shorter batch would feel. */
#define SHORTEST_WATCHED_NS 5e4

/* Full speed is a low reading and not the lowest, which may be a fluke. */
enum { LOWEST_PASSED_OVER = 2, READINGS_PER_FLUKE = 200 };

/* With this many workers, the 95% interval leaves out the two extremes. */
enum { WANTED_WORKERS = 9 };

enum { MOST_NAMED = 3 };

void tl_spells_open(tl_spells *spells, tl_suite *suite)
{
    *spells = (tl_spells){.suite = suite};
    spells->batches = tl_arena_alloc(&spells->arena, suite->trials.count, sizeof *spells->batches);
}

void tl_spells_look(tl_spells *spells)
{
    for (int i = 0; i < LOWEST_PASSED_OVER && !spells->suite->options->exact; i++) {
        double reading = tl_baseline_brief();
        if (reading > 0)
            TL_APPEND(&spells->arena, &spells->other_readings, reading);
    }
}

static tl_spell_batches *batches_of(const tl_spells *spells, const tl_trial *trial)
{
    return &spells->batches[trial - spells->suite->trials.items];
}

/* A benchmark's own threads may be what shares the core, and a manual time may be another
 * device's. */
bool tl_spells_can_watch(const tl_trial *trial)
{
    return !trial->pace.threaded && !trial->listed->manual_time &&
           trial->pace.batch_ns >= SHORTEST_WATCHED_NS;
}

/* A core that has slept through part of a batch may be slow because of that. */
static bool blocks(const tl_trial *trial)
{
    return trial->timed_waits >= trial->result->workers;
}

/* Whether some of its batches may stand for all. A mean needs every step, and workers that the user
 * has numbered must all count. */
static bool can_choose(const tl_trial *trial)
{
    return !blocks(trial) && !trial->pace.takes_means && !trial->suite->options->reps &&
           trial->listed->repetitions <= 1;
}

void tl_spells_add(tl_spells *spells, const tl_runner *runner, uint64_t count)
{
    const tl_trial *trial = runner->trial;
    const tl_suite *suite = spells->suite;
    for (uint64_t index = 0; index < count; index++) {
        const tl_batch *last = tl_timed_batch(runner, index, count);
        const tl_batch *first = trial->pace.differential ? last - 1 : last;
        double *costs = tl_arena_alloc(&spells->arena, suite->slots.count, sizeof *costs);
        if (spells->arena.failed || !(last->baseline > 0))
            continue;
        for (size_t i = 0; i < suite->slots.count; i++)
            costs[i] = tl_runner_cost(runner, i, last, tl_runner_shorter(runner, last));
        TL_APPEND(&spells->arena, batches_of(spells, trial),
                  {trial->result->workers, TL_MAX(first->baseline, last->baseline), costs});
    }
}

static bool is_full_speed(const tl_spells *spells, double baseline)
{
    return baseline <= FULL_SPEED_RANGE * spells->full_speed;
}

/* Sorts the readings. */
static double low_reading(tl_reals *readings)
{
    size_t rank = LOWEST_PASSED_OVER + readings->count / READINGS_PER_FLUKE;
    tl_sort(readings->items, readings->count);
    return rank < readings->count ? readings->items[rank] : INFINITY;
}

static size_t count_up_to(const tl_reals *sorted, double most)
{
    size_t count = 0;
    while (count < sorted->count && sorted->items[count] <= most)
        count++;
    return count;
}

bool tl_spells_find(tl_spells *spells)
{
    tl_arena scratch = {0};
    tl_reals all = {0};
    for (size_t i = 0; !spells->arena.failed && i < spells->suite->trials.count; i++)
        TL_EACH(batch, &spells->batches[i])
            if (!blocks(&spells->suite->trials.items[i]))
                TL_APPEND(&scratch, &all, batch->baseline);
    double in_batches = low_reading(&all), elsewhere = low_reading(&spells->other_readings);
    spells->full_speed = TL_MIN(in_batches, elsewhere);
    size_t fast = count_up_to(&all, FULL_SPEED_RANGE * spells->full_speed);
    size_t between = count_up_to(&all, SLOW_SPELL_EDGE * spells->full_speed) - fast;
    size_t slow = all.count - fast - between;
    spells->slow_share = slow ? 1 - (double)fast / (double)all.count : 0;
    spells->slow_speed = slow && all.items ? all.items[(fast + all.count) / 2] : NAN;
    tl_arena_free(&scratch);
    return spells->slow_share >= LEAST_SLOW_SHARE &&
           spells->slow_speed >= LEAST_SLOWDOWN * spells->full_speed &&
           (in_batches > SLOW_SPELL_EDGE * elsewhere ||
            (double)between <= MOST_IN_BETWEEN * (double)fast);
}

static uint64_t workers_at_full_speed(const tl_spells *spells, const tl_trial *trial)
{
    uint64_t count = 0, latest = UINT64_MAX;
    TL_EACH(batch, batches_of(spells, trial)) {
        if (batch->worker != latest && is_full_speed(spells, batch->baseline)) {
            latest = batch->worker;
            count++;
        }
    }
    return count;
}

bool tl_spells_want_more(const tl_spells *spells, const tl_trial *trial)
{
    return tl_trial_is_live(trial) && can_choose(trial) && batches_of(spells, trial)->count &&
           workers_at_full_speed(spells, trial) < WANTED_WORKERS;
}

/* NaN if none of the batches ran at full speed and has this cost. */
static double median_at_full_speed(tl_spells *spells, const tl_spell_batch *first,
                                   const tl_spell_batch *end, size_t slot)
{
    tl_reals costs = {0};
    for (const tl_spell_batch *batch = first; batch < end; batch++)
        if (is_full_speed(spells, batch->baseline))
            TL_APPEND(&spells->arena, &costs, batch->costs[slot]);
    return tl_median_of(&spells->arena, &costs);
}

/* Ratios and counters are worked out worker by worker, so a worker is kept or dropped whole. */
static void keep_full_speed(tl_spells *spells, tl_trial *trial)
{
    const tl_suite *suite = spells->suite;
    const tl_spell_batches *batches = batches_of(spells, trial);
    const tl_spell_batch *last = batches->items + batches->count;
    bool has_calls = trial->calls.count == trial->result->workers;
    size_t kept = 0;
    for (const tl_spell_batch *first = batches->items, *end = first; first < last; first = end) {
        while (end < last && end->worker == first->worker)
            end++;
        if (isnan(median_at_full_speed(spells, first, end, TL_TIME_SLOT)))
            continue;
        for (size_t i = 0; i < suite->slots.count; i++) {
            double *samples = trial->series[i].samples.items;
            if (tl_slot_is_in(&suite->slots.items[i], TL_TIMED_PASS))
                samples[kept] = suite->slots.items[i].noisy
                                    ? median_at_full_speed(spells, first, end, i)
                                    : samples[first->worker];
        }
        if (has_calls)
            trial->calls.items[kept] = trial->calls.items[first->worker];
        kept++;
    }
    for (size_t i = 0; i < suite->slots.count; i++)
        if (tl_slot_is_in(&suite->slots.items[i], TL_TIMED_PASS))
            trial->series[i].samples.count = kept;
    trial->calls.count = has_calls ? kept : trial->calls.count;
    trial->result->workers = kept;
}

static void warn(const tl_spells *spells, bool any_chosen, const char *others, size_t other_count)
{
    tl_run *run = spells->suite->run;
    const char *outcome = "times are at full speed";
    if (!any_chosen)
        outcome = spells->slow_share < 1 ? "times mix the two speeds" : "no time is at full speed";
    else if (other_count > MOST_NAMED)
        outcome = tl_arena_format(&run->arena, "%s, except for %s and %zu more", outcome, others,
                                  other_count - MOST_NAMED);
    else if (other_count)
        outcome = tl_arena_format(&run->arena, "%s, except for %s", outcome, others);
    TL_WARN(run, "the machine ran %.1f times slower for %.0f%% of the timing; %s.",
            spells->slow_speed / spells->full_speed, 100 * spells->slow_share, outcome);
}

void tl_spells_close(tl_spells *spells)
{
    tl_suite *suite = spells->suite;
    tl_run *run = suite->run;
    suite->had_slow_spells = !run->arena.failed && tl_spells_find(spells);
    if (suite->had_slow_spells) {
        const char *others = NULL;
        size_t other_count = 0;
        bool any_chosen = false;
        TL_EACH(trial, &suite->trials) {
            if (!tl_trial_is_live(trial))
                continue;
            bool chooses =
                can_choose(trial) && workers_at_full_speed(spells, trial) >= TL_LEAST_WORKERS;
            if (chooses)
                keep_full_speed(spells, trial);
            else if (other_count++ < MOST_NAMED)
                others = tl_joined(&spells->arena, others, ", ", trial->name);
            any_chosen |= chooses;
        }
        warn(spells, any_chosen, others, other_count);
        /* A comparison of saved runs allows for the range of the baseline. */
        tl_baseline_add(&run->arena, &run->profile.cpu_baseline, "parallel", spells->full_speed);
        tl_baseline_add(&run->arena, &run->profile.cpu_baseline, "parallel", spells->slow_speed);
    }
    run->arena.failed |= spells->arena.failed;
    tl_arena_free(&spells->arena);
}
