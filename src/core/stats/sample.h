/* Summaries of a small sample. NaN stands for "no answer". */
#ifndef TL_CORE_STATS_SAMPLE_H
#define TL_CORE_STATS_SAMPLE_H

#include "core/base/memory.h"

/* Sorts in place. (qsort may call malloc.) */
void tl_sort(double *values, size_t count);

/* Sorts the values, and returns the middle one. */
double tl_median(double *values, size_t count);

/* A sorted copy, and the median, of those values that are finite. */
tl_reals tl_sorted(tl_arena *arena, const tl_reals *values);
double tl_median_of(tl_arena *arena, const tl_reals *values);

double tl_mean(const double *values, size_t count);

/* The sample's standard deviation, which is 0 for a single value. */
double tl_stddev(const double *values, size_t count);

/* The chance of at most `heads` in `tosses` of a fair coin. */
double tl_coin_tail(size_t heads, size_t tosses);

typedef struct tl_interval {
    double value, low, high;
} tl_interval;

/* The median of sorted values, with the sign-test interval that misses the true median with a
 * chance of at most `alpha`. It assumes only that the values are independent. With too few of them
 * (under 6, for 0.05), the bounds are NaN. */
tl_interval tl_median_interval(const double *sorted, size_t count, double alpha);

#endif
