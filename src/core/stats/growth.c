#include "core/stats/growth.h"

#include "core/base/compiler.h"
#include "core/stats/arithmetic.h"
#include <math.h>
#include <stdbool.h>

typedef struct curve {
    const char *order;
    int power;
    bool logarithm;
} curve;

static const curve curves[] = {{"O(1)", 0, false},   {"O(log n)", 0, true},
                               {"O(n)", 1, false},   {"O(n log n)", 1, true},
                               {"O(n^2)", 2, false}, {"O(n^3)", 3, false}};

static double height(const curve *c, double n)
{
    double y = c->logarithm && n > 2 ? tl_log2(n) : 1;
    for (int i = 0; i < c->power; i++)
        y *= n;
    return y;
}

/* Least squares on (coefficient * height / cost - 1). */
static tl_growth fit(const curve *c, const double *sizes, const double *costs, size_t count)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double ratio = height(c, sizes[i]) / costs[i];
        sum += ratio;
        squares += ratio * ratio;
    }
    double residue = 1 - sum * sum / squares / (double)count;
    return (tl_growth){c->order, sum / squares, tl_sqrt(TL_MAX(residue, 0))};
}

static bool can_fit(const double *sizes, const double *costs, size_t count)
{
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(sizes[i] > 0 && costs[i] > 0))
            return false;
        size_t first = 0;
        while (sizes[first] != sizes[i])
            first++;
        distinct += first == i;
    }
    return distinct >= 3;
}

tl_growth tl_growth_fit(const double *sizes, const double *costs, size_t count)
{
    tl_growth best = {NULL, NAN, INFINITY};
    for (size_t i = 0; i < TL_COUNT(curves) && can_fit(sizes, costs, count); i++) {
        tl_growth candidate = fit(&curves[i], sizes, costs, count);
        if (candidate.error < best.error)
            best = candidate;
    }
    return best;
}
