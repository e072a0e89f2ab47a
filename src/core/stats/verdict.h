/* From evidence about a change to an interval and a verdict. A change is new / old - 1. */
#ifndef TL_CORE_STATS_VERDICT_H
#define TL_CORE_STATS_VERDICT_H

#include "core/stats/sample.h"
#include <stdbool.h>

/* Stands for a rise from zero. It is finite, so that changes can be sorted and averaged. */
#define TL_UNBOUNDED 1e100

double tl_relative_change(double old, double new);

typedef enum tl_verdict { TL_IS_UNSURE, TL_IS_SAME, TL_IS_HIGHER, TL_IS_LOWER } tl_verdict;

/* One side of a comparison between separate runs. */
typedef struct tl_side {
    double value;
    double low, high;     /* bounds that hold at any confidence; NaN if there are none */
    const double *sorted; /* or else independent samples, to take them from */
    size_t count;
} tl_side;

typedef struct tl_evidence {
    /* Either the changes seen by independent, interleaved pairs... */
    const double *sorted_changes;
    size_t pairs;
    /* ...or two sides, which the machine alone may have moved apart by a factor of 1 + drift. */
    tl_side old, new;
    double drift;
    double margin;
    double alpha_share; /* of its own chance of a false alarm, that it may use; 0 for all */
    /* Filled by tl_judge. */
    tl_interval interval;
    tl_verdict verdict;
} tl_evidence;

/* Judges a family together, so that the chance of any false "higher" or "lower" among them is at
 * most `alpha` (Holm's method). Each interval is the one that its verdict was drawn from. */
void tl_judge(tl_evidence *const *family, size_t count, double alpha);

/* The fewest pairs with which a family of this size can reach a verdict at all. */
size_t tl_pairs_needed(size_t family, double alpha);

#endif
