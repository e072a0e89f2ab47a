/* What the reader of a report asked to see. */
#ifndef TL_CORE_VIEW_VIEW_H
#define TL_CORE_VIEW_VIEW_H

#include "core/base/flags.h"
#include "core/run/run.h"
#include <stdint.h>

/* Zeros give the usual report. */
typedef struct tl_view {
    uint64_t limit; /* rows in each long list */
    bool code;      /* each benchmark's functions and lines */
    const char *sort, *focus, *metric, *percentiles;
    bool flat, threads, calls, spread;
} tl_view;

extern const tl_flag tl_view_flags[];

/* Refuses values that mean nothing. */
int tl_view_check(const tl_view *view, tally_error *err);

typedef enum tl_sort_key {
    TL_BY_TOTAL,
    TL_BY_SELF,
    TL_BY_CALLS,
    TL_BY_MEAN,
    TL_BY_MAX,
    TL_BY_NAME,
    TL_BY_PERCENTILE,
} tl_sort_key;

typedef struct tl_order {
    tl_sort_key key;
    double share; /* of a percentile */
} tl_order;

/* These give the defaults in place of what tl_view_check would refuse. */
tl_order tl_view_order(const tl_view *view);

enum { TL_MOST_PERCENTILES = 12 };

/* Stores them as shares from 0 to 1, and returns how many. */
size_t tl_view_percentiles(const tl_view *view, double shares[TL_MOST_PERCENTILES]);

#endif
