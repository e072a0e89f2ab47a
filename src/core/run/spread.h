/* Summaries of many values. */
#ifndef TL_CORE_RUN_SPREAD_H
#define TL_CORE_RUN_SPREAD_H

#include "core/json/shape.h"
#include "core/stats/histogram.h"
#include <stdint.h>

/* Apart from `count`, it means nothing while that is 0. */
typedef struct tl_spread {
    uint64_t count;
    double mean, stddev, min, max;
} tl_spread;

/* Lengths of time, such as every wait for one lock. */
typedef struct tl_durations {
    double total;
    tl_spread spread;
    double p50, p90, p99;
    bool estimated;     /* only some were timed, and each stands for others */
    uint64_t uncounted; /* acquisitions, items or tasks that a merged part did not time */
    tl_histogram histogram;
} tl_durations;

extern const tl_shape tl_spread_shape, tl_durations_shape;

/* The spread of `count` values, from their sum and the sum of their squares. */
tl_spread tl_spread_of(uint64_t count, double sum, double squares, double min, double max);

/* A percentile of the values that both describe, with `share` from 0 to 1. */
double tl_spread_quantile(const tl_spread *spread, const tl_histogram *histogram, double share);

void tl_spread_merge(tl_spread *into, const tl_spread *from);

/* Adds `from`, which may be NULL, to `*into`, which is made if need be. */
void tl_durations_merge(tl_arena *arena, tl_durations **into, const tl_durations *from);

/* 0 for NULL, which stands for none at all. */
double tl_durations_total(const tl_durations *durations);

#endif
