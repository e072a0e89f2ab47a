/* From the series of live bytes to the sites that grow, and the series that a run keeps. */
#include "core/base/sort.h"
#include "core/run/sites.h"
#include "core/stats/sample.h"
#include "measure/record/levels.h"
#include "runtime/stacks/site_frames.h"
#include <math.h>

enum { MOST_GROWING_CHARTED = 16, MOST_CHARTED = 24 };

/* An interval is idle if the heap changed by less than this share of its median change. */
#define IDLE_SHARE 0.02

typedef struct tl_judged_stack {
    const tl_stack_series *series;
    double growth, held; /* `held` is the sum of its means */
    tl_reals means;      /* if it is charted */
} judged_stack;

/* Some of the intervals, by number. */
typedef struct time_axis {
    size_t at[TL_MOST_LEVELS], count;
} time_axis;

/* A server grows only while it has work. So a series is judged both over all the intervals that
 * had a look, and over those that were not idle. */
typedef struct growth_test {
    time_axis seen, busy;
    bool has_ended;
} growth_test;

static growth_test test_for(const tl_live_levels *levels, bool has_ended)
{
    growth_test test = {.has_ended = has_ended};
    double changes[TL_MOST_LEVELS] = {0}, sorted[TL_MOST_LEVELS];
    const size_t *at = test.seen.at;
    for (size_t i = 0; i < levels->count; i++)
        if (levels->looks[i])
            test.seen.at[test.seen.count++] = i;
    TL_EACH(series, &levels->series)
        for (size_t i = 1; i < test.seen.count; i++)
            changes[i] += fabs((double)(*series)->means[at[i]] - (*series)->means[at[i - 1]]);
    memcpy(sorted, changes, sizeof sorted);
    tl_sort(sorted, test.seen.count);
    for (size_t i = 0; i < test.seen.count; i++)
        if (!i || changes[i] >= IDLE_SHARE * sorted[test.seen.count / 2])
            test.busy.at[test.busy.count++] = at[i];
    return test;
}

static double rise_along(const time_axis *axis, const tl_stack_series *series, bool has_ended)
{
    double lows[TL_MOST_LEVELS];
    for (size_t i = 0; i < axis->count; i++)
        lows[i] = series->lows[axis->at[i]];
    return tl_lasting_rise((tl_level_series){lows, axis->count, series->variance, has_ended});
}

static double growth_of(const growth_test *test, const tl_stack_series *series)
{
    double rise = rise_along(&test->seen, series, test->has_ended);
    return rise > 0 || test->busy.count == test->seen.count
               ? rise
               : rise_along(&test->busy, series, test->has_ended);
}

/* What a stack gained between start-up and shutdown, however it did so. */
static double gain_of(const growth_test *test, const tl_stack_series *series)
{
    size_t count = test->seen.count, edge = count / 10;
    double most = 0;
    for (size_t i = count - count / 3; i < count; i++)
        most = TL_MAX(most, series->lows[test->seen.at[i]]);
    return TL_MAX(most - series->lows[test->seen.at[edge]], 0);
}

/* One site may be reached by so many stacks that none has enough blocks to show a trend. So the
 * stacks that do not grow alone are judged together, and share what they grow by. */
static void judge_together(const growth_test *test, judged_stack *first, size_t count)
{
    tl_stack_series sum = {0};
    double gains = 0;
    for (const judged_stack *stack = first; stack < first + count; stack++) {
        if (stack->growth > 0)
            continue;
        for (size_t i = 0; i < TL_MOST_LEVELS; i++)
            sum.lows[i] += stack->series->lows[i];
        sum.variance = TL_MAX(sum.variance, stack->series->variance);
        gains += gain_of(test, stack->series);
    }
    double growth = count > 1 && gains > 0 ? growth_of(test, &sum) : 0;
    for (judged_stack *stack = first; growth > 0 && stack < first + count; stack++)
        if (!(stack->growth > 0))
            stack->growth = growth * gain_of(test, stack->series) / gains;
}

static int by_site(const void *left, const void *right, TL_UNUSED const void *context)
{
    return TL_ORDER(((const judged_stack *)left)->series->site,
                    ((const judged_stack *)right)->series->site);
}

/* An interval that had no look is taken to be like the one before it. */
static void add_means(tl_arena *arena, const tl_live_levels *levels, const tl_stack_series *series,
                      tl_reals *sum)
{
    double mean = 0;
    for (size_t i = 0; i < levels->count && (i < sum->count || TL_PUSH(arena, sum)); i++) {
        mean = levels->looks[i] ? round((double)series->means[i]) : mean;
        sum->items[i] += mean;
    }
}

tl_level_verdict tl_levels_judge(const tl_live_levels *levels, bool has_ended, tl_arena *arena)
{
    tl_level_verdict verdict = {.interval = (double)levels->interval};
    TL_LIST(judged_stack) all = {0};
    arena->failed |= levels->arena.failed;
    if (arena->failed)
        return verdict;
    verdict.modules = tl_arena_dup(arena, levels->modules.keys.items, levels->modules.keys.count,
                                   sizeof *verdict.modules);
    growth_test test = test_for(levels, has_ended);
    verdict.is_too_short = test.seen.count < TL_FEWEST_LEVELS;
    TL_EACH(item, &levels->series) {
        judged_stack stack = {*item, .growth = growth_of(&test, *item)};
        for (size_t i = 0; i < levels->count; i++)
            stack.held += stack.series->means[i];
        TL_APPEND(arena, &all, stack);
        if (!stack.series->pool)
            add_means(arena, levels, stack.series, &verdict.total);
    }
    TL_SORT(arena, &all, by_site);
    for (size_t first = 0, end = 0; first < all.count && !verdict.is_too_short; first = end) {
        while (end < all.count && !by_site(&all.items[first], &all.items[end], NULL))
            end++;
        judge_together(&test, &all.items[first], end - first);
    }
    size_t charted = 0;
    TL_SORT_FALLING(arena, &all, growth);
    for (; charted < TL_MIN(all.count, MOST_GROWING_CHARTED) && all.items[charted].growth > 0;
         charted++)
        add_means(arena, levels, all.items[charted].series, &all.items[charted].means);
    TL_SORT_FALLING(arena, &all, held);
    TL_EACH(stack, &all) {
        if (!stack->means.count && charted++ < MOST_CHARTED)
            add_means(arena, levels, stack->series, &stack->means);
        if (stack->means.count || stack->growth > 0)
            TL_APPEND(arena, &verdict.stacks, *stack);
    }
    return verdict;
}

static tl_run_site site_of(const judged_stack *stack, const tl_index_key *modules, tl_namer *namer,
                           tl_arena *arena)
{
    const tl_stack_series *series = stack->series;
    tl_site_frames frames = {arena, .use = TL_ALLOCATING_STACK};
    for (uint32_t i = 0; i < series->depth && !frames.is_complete; i++) {
        uint64_t frame = series->frames[i], own_number = frame >> TL_ADDRESS_BITS;
        const tl_index_key *module = modules && own_number ? &modules[own_number - 1] : NULL;
        uint32_t number = module ? tl_namer_module(namer, module->text, module->number) : 0;
        tl_site_frames_add(&frames, tl_namer_frames(namer, number, tl_frame_address(frame)),
                           i == 0);
    }
    tl_run_site site = {.frames = tl_site_frames_end(&frames, arena),
                        .span = series->span,
                        .pool = series->pool,
                        .truncated = series->truncated};
    tl_shape_clear(&tl_site_shape, &site);
    site.growth_bytes = round(stack->growth);
    return site;
}

void tl_level_verdict_apply(const tl_level_verdict *verdict, double start, tl_namer *namer,
                            tl_arena *arena, tl_run_heap *heap)
{
    heap->live_start = start;
    heap->live_interval = verdict->interval;
    heap->live_total = verdict->total;
    if (verdict->is_too_short) {
        heap->growth_missing = "the run was too short to show a trend; record for longer";
        return;
    }
    heap->growth_bytes = 0;
    TL_EACH(site, &heap->sites)
        site->growth_bytes = 0;
    TL_EACH(stack, &verdict->stacks) {
        tl_run_site site = site_of(stack, verdict->modules, namer, arena);
        if (site.pool && !strcmp(site.pool, TL_MAPPING_POOL) && tl_is_our_mapping(&site.frames))
            continue;
        heap->growth_bytes += site.pool ? 0 : site.growth_bytes;
        if (site.growth_bytes > 0) /* settling adds this to the site that has the same stack */
            TL_APPEND(arena, &heap->sites, site);
        site.live = stack->means;
        if (site.live.count)
            TL_APPEND(arena, &heap->live_sites, site);
    }
    TL_SORT_FALLING(arena, &heap->live_sites, growth_bytes);
}
