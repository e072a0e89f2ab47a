#include "measure/ab/looks.h"

#include "core/base/monotonic.h"

/* Each look is another chance of a false alarm, so the looks share the chance that is allowed, and
 * their shares add up to 1. Each adds pairs to those before it. */
static const struct {
    double alpha_share;
    size_t times_the_first, placed_pairs;
} plan[] = {{0.5, 1, 12}, {0.25, 2, 18}, {0.25, 3, 30}};

/* Beyond the fewest pairs that can give a verdict, so that one stray pair need not undo it. */
enum { SPARE_PAIRS = 3 };

enum { MOST_BUDGETS_IN_A_LOOK = 15 };

bool tl_first_look_goes_on(const tl_bench_options *options, double seconds, uint64_t started_ns,
                           size_t pairs, double verdicts)
{
    if (options->exact || options->reps)
        return !options->exact && pairs < options->reps;
    size_t family = verdicts > 0 ? (size_t)(verdicts / plan[0].alpha_share) : 1;
    return pairs < tl_pairs_needed(family, TL_ALPHA) + SPARE_PAIRS ||
           (double)(tl_monotonic_ns() - started_ns) / 1e9 < seconds;
}

tl_further_look tl_further_look_begin(tl_looks *looks, const tl_comparison *comparison,
                                      const char *name, const tl_bench_options *options,
                                      double seconds)
{
    const tl_outcome *outcome = TL_FIND(&comparison->outcomes, name);
    tl_need need = outcome ? outcome->need : TL_NEEDS_NOTHING;
    uint64_t end_ns = tl_monotonic_ns() + (uint64_t)(MOST_BUDGETS_IN_A_LOOK * seconds * 1e9);
    if (need == TL_NEEDS_PAIRS && looks->further + 1 < TL_COUNT(plan) && looks->first_pairs &&
        !options->reps)
        return (tl_further_look){need, plan[++looks->further].times_the_first, end_ns,
                                 "making sure of"};
    if (need == TL_NEEDS_PLACEMENTS && looks->placed < TL_COUNT(plan) && !looks->why_unplaced)
        return (tl_further_look){need, plan[looks->placed++].placed_pairs, end_ns,
                                 "moving the code of"};
    return (tl_further_look){.need = TL_NEEDS_NOTHING};
}

tl_pairing tl_looks_pairing(const tl_looks *looks, const tl_bench_options *options,
                            const char *name, const char *metric, tl_reals changes)
{
    return (tl_pairing){
        name, metric, changes, .alpha_share = options->reps ? 1 : plan[looks->further].alpha_share,
        .why_unplaced = strcmp(metric, TL_METRIC_TIME) == 0 ? looks->why_unplaced : NULL};
}
