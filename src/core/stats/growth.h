/* How a cost grows with the size of its input. */
#ifndef TL_CORE_STATS_GROWTH_H
#define TL_CORE_STATS_GROWTH_H

#include <stddef.h>

typedef struct tl_growth {
    const char *order;  /* "O(1)", "O(log n)", "O(n)", "O(n log n)", "O(n^2)" or "O(n^3)" */
    double coefficient; /* cost is about coefficient * order(n), with logarithms in base 2 */
    double error;       /* root mean square of the fit's relative errors */
} tl_growth;

/* The order that fits best. Each point weighs the same, so the largest size does not decide alone.
 * `order` is NULL without three distinct positive sizes, or if any cost is not positive. */
tl_growth tl_growth_fit(const double *sizes, const double *costs, size_t count);

#endif
