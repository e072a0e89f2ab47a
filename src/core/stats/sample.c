#include "core/stats/sample.h"

#include "core/stats/arithmetic.h"
#include <math.h>

static void sift_down(double *heap, size_t at, size_t count)
{
    double value = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

void tl_sort(double *values, size_t count)
{
    for (size_t i = count / 2; i-- > 0;)
        sift_down(values, i, count);
    while (count > 1) {
        double largest = values[0];
        values[0] = values[--count];
        values[count] = largest;
        sift_down(values, 0, count);
    }
}

static double middle_of(const double *sorted, size_t count)
{
    if (count % 2)
        return sorted[count / 2];
    return count ? sorted[count / 2 - 1] + (sorted[count / 2] - sorted[count / 2 - 1]) / 2 : NAN;
}

double tl_median(double *values, size_t count)
{
    tl_sort(values, count);
    return middle_of(values, count);
}

tl_reals tl_sorted(tl_arena *arena, const tl_reals *values)
{
    tl_reals finite = {0};
    TL_EACH(value, values)
        if (isfinite(*value))
            TL_APPEND(arena, &finite, *value);
    tl_sort(finite.items, finite.count);
    return finite;
}

double tl_median_of(tl_arena *arena, const tl_reals *values)
{
    tl_reals sorted = tl_sorted(arena, values);
    return middle_of(sorted.items, sorted.count);
}

double tl_mean(const double *values, size_t count)
{
    double offset = 0; /* from the first value, so that equal values give exactly that value */
    for (size_t i = 1; i < count; i++)
        offset += values[i] - values[0];
    return count ? values[0] + offset / (double)count : NAN;
}

double tl_stddev(const double *values, size_t count)
{
    double mean = tl_mean(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return count ? tl_sqrt(squares / (double)TL_MAX(count - 1, 1)) : NAN;
}

double tl_coin_tail(size_t heads, size_t tosses)
{
    /* The halvings are spread among the terms, so that thousands of tosses stay in range. */
    double term = 1, sum = 1;
    size_t halvings = tosses;
    for (size_t k = 1; k <= heads && k <= tosses; k++) {
        term *= (double)(tosses - k + 1) / (double)k;
        sum += term;
        for (; sum > 1 && halvings; halvings--) {
            term /= 2;
            sum /= 2;
        }
    }
    for (; halvings && sum > 0; halvings--)
        sum /= 2;
    return sum;
}

tl_interval tl_median_interval(const double *sorted, size_t count, double alpha)
{
    /* Finds how many values at each end may be left out, plus one. */
    size_t fits = 0, too_many = count / 2 + 1;
    while (fits + 1 < too_many) {
        size_t middle = (fits + too_many) / 2;
        if (2 * tl_coin_tail(middle - 1, count) <= alpha)
            fits = middle;
        else
            too_many = middle;
    }
    return (tl_interval){.value = middle_of(sorted, count),
                         .low = fits ? sorted[fits - 1] : NAN,
                         .high = fits ? sorted[count - fits] : NAN};
}
