/* One worker of each side, timed by turns. */
#ifndef TL_MEASURE_AB_WORKERS_H
#define TL_MEASURE_AB_WORKERS_H

#include "measure/suite/suite.h"

/* For one metric, these have a change from each pair of workers: the median over its batches, and
 * the change in their mean. */
typedef struct tl_pair_changes {
    tl_reals of_medians, of_means;
} tl_pair_changes;

/* Times one pair, and appends to `changes`, which has an entry for each of the new side's slots.
 * `launches` is NULL to run both natively. */
void tl_worker_pair_time(tl_trial *const sides[2], const tl_exact_launch launches[2],
                         tl_pair_changes *changes, tl_arena *arena);

/* Whichever of the two lists is the fairer account of the change in a benchmark. */
tl_reals tl_pair_changes_choose(const tl_pair_changes *changes, const tl_pace *pace,
                                tl_arena *arena);

/* Times more pairs under the translator, each with its code placed at random, and appends their
 * changes in time to `changes`. The sides' own figures are left alone. Returns how many times
 * slower the translator made the old side, or NaN with `*why` set. */
double tl_worker_pairs_time_placed(tl_trial *const sides[2], size_t pairs, tl_pair_changes *changes,
                                   tl_arena *arena, const char **why);

#endif
