/* Tells a level that keeps rising, such as a leak's, from one that only starts up, warms up, wavers
 * or is torn down. */
#ifndef TL_CORE_STATS_RISE_H
#define TL_CORE_STATS_RISE_H

#include <stdbool.h>
#include <stddef.h>

enum { TL_FEWEST_LEVELS = 12, TL_MOST_LEVELS = 128 };

typedef struct tl_level_series {
    const double *lows; /* the least that it was in each of some equal intervals */
    size_t count;       /* from TL_FEWEST_LEVELS to TL_MOST_LEVELS */
    double variance;    /* of a level that is estimated from samples, for each unit of it; or 0 */
    bool has_ended;     /* so a last fall may be the program's shutdown */
} tl_level_series;

/* How far the series rose, or 0 unless that went on all through it. */
double tl_lasting_rise(tl_level_series series);

#endif
