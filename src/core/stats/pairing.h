/* What interleaved measurements hand to a comparison. */
#ifndef TL_CORE_STATS_PAIRING_H
#define TL_CORE_STATS_PAIRING_H

#include "core/base/memory.h"
#include "core/stats/verdict.h"
#include <string.h>

/* The chance of a false alarm that a comparison allows. */
#define TL_ALPHA 0.05

/* The change in one metric that each interleaved pair of workers saw. */
typedef struct tl_pairing {
    const char *name, *metric;
    tl_reals changes;
    /* The share of the allowed chance of a false alarm that is left for these changes, when they
     * may be judged again with more. 0 stands for all of it. */
    double alpha_share;
    /* For time: the changes with code placed at random, and how many times slower the translator
     * ran the steps for that; or why it could not. */
    tl_reals placed_changes;
    double placed_slowdown;
    const char *why_unplaced;
} tl_pairing;

typedef TL_LIST(tl_pairing) tl_pairings;

/* The least cost that can be told from 0. */
static inline double tl_least_cost(const char *unit)
{
    return strcmp(unit, "ns") == 0 ? 0.1 : 0;
}

/* The relative change in a cost, with each side raised to that least. */
static inline double tl_cost_change(double old, double new, const char *unit)
{
    double least = tl_least_cost(unit);
    return tl_relative_change(old < least ? least : old, new < least ? least : new);
}

/* The change that each pair saw, from two lists of costs in the order of the pairs. */
static inline tl_reals tl_cost_changes(tl_arena *arena, const tl_reals *old, const tl_reals *new,
                                       const char *unit)
{
    tl_reals changes = {0};
    for (size_t i = 0; i < old->count && i < new->count; i++)
        TL_APPEND(arena, &changes, tl_cost_change(old->items[i], new->items[i], unit));
    return changes;
}

#endif
