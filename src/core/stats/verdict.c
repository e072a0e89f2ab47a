#include "core/stats/verdict.h"

#include <math.h>

/* Keeps a change of exactly the margin within it, whatever the rounding. */
#define SLACK 1e-12

/* The range of some values is an interval only if it misses their median this seldom. */
#define RANGE_ALPHA 0.05

double tl_relative_change(double old, double new)
{
    if (old > 0)
        return new / old - 1;
    return isnan(old) || isnan(new) ? NAN : new > 0 ? TL_UNBOUNDED : 0;
}

static tl_interval bounds_of(const tl_side *side, double alpha)
{
    if (!side->count)
        return (tl_interval){side->value, side->low, side->high};
    /* A run does not know how many verdicts it will share in, so its whole range has to do. */
    double best_possible = 2 * tl_coin_tail(0, side->count);
    return tl_median_interval(side->sorted, side->count,
                              best_possible > alpha && best_possible <= RANGE_ALPHA ? best_possible
                                                                                    : alpha);
}

/* A few pairs cannot meet a large family's level by their signs alone, however far they all rose.
 * Their range is then widened by itself on each side. Six normal values leave that with a chance of
 * about 1 in 2,000. */
static tl_interval paired_interval(const tl_evidence *e, double alpha)
{
    tl_interval interval = tl_median_interval(e->sorted_changes, e->pairs, alpha);
    double least = 1 + e->sorted_changes[0], most = 1 + e->sorted_changes[e->pairs - 1];
    if (isnan(interval.low) && 2 * tl_coin_tail(0, e->pairs) <= RANGE_ALPHA && least > 0) {
        interval.low = least * (least / most) - 1;
        interval.high = most * (most / least) - 1;
    }
    return interval;
}

static tl_interval interval_at(const tl_evidence *e, double alpha)
{
    if (e->pairs)
        return paired_interval(e, e->alpha_share > 0 ? alpha * e->alpha_share : alpha);
    /* To miss on one side, one of two bounds must miss on that side; the drift covers far more. */
    tl_interval old = bounds_of(&e->old, alpha), new = bounds_of(&e->new, alpha);
    return (tl_interval){tl_relative_change(e->old.value, e->new.value),
                         tl_relative_change(old.high * (1 + e->drift), new.low),
                         tl_relative_change(old.low, new.high *(1 + e->drift))};
}

static tl_verdict verdict_of(tl_interval interval, double margin)
{
    margin += SLACK;
    if (interval.low > margin)
        return TL_IS_HIGHER;
    if (interval.high < -margin)
        return TL_IS_LOWER;
    return interval.low >= -margin && interval.high <= margin ? TL_IS_SAME : TL_IS_UNSURE;
}

static bool has_moved(const tl_evidence *e)
{
    return e->verdict == TL_IS_HIGHER || e->verdict == TL_IS_LOWER;
}

static bool involves_chance(const tl_evidence *e)
{
    return e->pairs || e->old.count || e->new.count;
}

/* Each round shares `alpha` among those not yet shown to have moved. */
void tl_judge(tl_evidence *const *family, size_t count, double alpha)
{
    size_t open = 0, before;
    for (size_t i = 0; i < count; i++) {
        family[i]->verdict = TL_IS_UNSURE;
        open += involves_chance(family[i]);
    }
    do {
        before = open;
        for (size_t i = 0; i < count; i++) {
            tl_evidence *e = family[i];
            if (has_moved(e))
                continue;
            e->interval = interval_at(e, alpha / (double)(before ? before : 1));
            e->verdict = verdict_of(e->interval, e->margin);
            open -= has_moved(e) && involves_chance(e);
        }
    } while (open && open < before);
}

size_t tl_pairs_needed(size_t family, double alpha)
{
    size_t pairs = 1;
    while (2 * tl_coin_tail(0, pairs) * (double)family > alpha)
        pairs++;
    return pairs;
}
