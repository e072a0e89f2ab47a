/* A machine's speed wanders, so commands are compared within each round, and not by their medians.
 */
#include "measure/ab/ranking.h"

#include "core/base/sort.h"
#include <math.h>

typedef struct contender {
    const tl_whole_command *command;
    const tl_figure *figure;
    tl_interval ratio; /* to the fastest */
} contender;

typedef TL_LIST(contender) contenders;

/* A time has the sign test's interval, and a count whatever the ranges of its repeats allow. */
static tl_interval ratio_between(tl_arena *arena, const tl_figure *base, const tl_figure *other)
{
    if (base == other)
        return (tl_interval){1, 1, 1};
    if (strcmp(base->name, TL_METRIC_TIME) != 0)
        return (tl_interval){other->value / base->value, other->low / base->high,
                             other->high / base->low};
    tl_reals changes = tl_cost_changes(arena, &base->samples, &other->samples, "ns");
    tl_sort(changes.items, changes.count);
    tl_interval change = tl_median_interval(changes.items, changes.count, TL_ALPHA);
    return (tl_interval){1 + change.value, 1 + change.low, 1 + change.high};
}

static int by_ratio(const void *a, const void *b, TL_UNUSED const void *context)
{
    const contender *first = a, *second = b;
    return TL_ORDER(first->ratio.value, second->ratio.value);
}

static contenders those_with(tl_command_set *set, const char *metric)
{
    contenders all = {0};
    TL_EACH(command, &set->commands) {
        const tl_figure *figure = TL_FIND(&command->result->per_step, metric);
        if (!command->result->error && figure && figure->value > 0)
            TL_APPEND(&set->arena, &all, {command, figure, {figure->value, NAN, NAN}});
    }
    return all;
}

/* The command with the least median may lose most rounds to another, which then takes its place.
 * Near equals can beat each other in a circle, so that is tried only a few times. */
static void sort_contenders(tl_arena *arena, contenders *all)
{
    enum { MOST_CHANGES_OF_LEAD = 3 };
    TL_SORT(arena, all, by_ratio);
    for (int change = 0;; change++) {
        const tl_figure *fastest = all->items[0].figure;
        TL_EACH(each, all)
            each->ratio = ratio_between(arena, fastest, each->figure);
        size_t kept = change == MOST_CHANGES_OF_LEAD;
        tl_merge_sort(arena, all->items + kept, all->count - kept, sizeof *all->items, by_ratio,
                      NULL);
        if (all->items[0].figure == fastest)
            return;
    }
}

void tl_rank_commands(tl_command_set *set)
{
    static const char *const metrics[] = {TL_METRIC_TIME, TL_METRIC_SIM_CYCLES,
                                          TL_METRIC_INSTRUCTIONS};
    contenders all = {0};
    for (size_t i = 0; i < TL_COUNT(metrics) && !all.count; i++)
        all = those_with(set, metrics[i]);
    if (all.count < 2)
        return;
    sort_contenders(&set->arena, &all);
    const contender *leader = all.items; /* of those that share the present place */
    TL_EACH(each, &all) {
        if (ratio_between(&set->arena, leader->figure, each->figure).low > 1)
            leader = each;
        tl_rank *rank = each->command->result->rank = tl_shape_new(&tl_rank_shape, &set->arena);
        if (rank)
            *rank = (tl_rank){each->figure->name, (uint64_t)(leader - all.items) + 1,
                              each->ratio.value, each->ratio.low, each->ratio.high};
    }
}
