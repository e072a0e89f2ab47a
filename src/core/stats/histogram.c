#include "core/stats/histogram.h"

#include <math.h>
#include <string.h>

static unsigned width_bits(unsigned bucket)
{
    return bucket < TL_OCTAVE_BUCKETS ? 0 : bucket / TL_OCTAVE_BUCKETS - 1;
}

uint64_t tl_bucket_low(unsigned bucket)
{
    unsigned shift = width_bits(bucket);
    return (uint64_t)(bucket - (shift << TL_OCTAVE_BITS)) << shift;
}

uint64_t tl_bucket_high(unsigned bucket)
{
    return tl_bucket_low(bucket) + ((UINT64_C(1) << width_bits(bucket)) - 1);
}

double tl_bucket_middle(unsigned bucket)
{
    return ((double)tl_bucket_low(bucket) + (double)tl_bucket_high(bucket)) / 2;
}

void tl_histogram_add(tl_arena *arena, tl_histogram *histogram, unsigned bucket, uint64_t count)
{
    size_t at = 0, end = histogram->count;
    while (at < end) {
        size_t middle = (at + end) / 2;
        if (histogram->items[middle].index < bucket)
            at = middle + 1;
        else
            end = middle;
    }
    if (at < histogram->count && histogram->items[at].index == bucket) {
        histogram->items[at].count += count;
    } else if (count && TL_PUSH(arena, histogram)) {
        tl_bucket *place = histogram->items + at;
        memmove(place + 1, place, (histogram->count - 1 - at) * sizeof *place);
        *place = (tl_bucket){bucket, count};
    }
}

void tl_histogram_merge(tl_arena *arena, tl_histogram *into, const tl_histogram *from)
{
    TL_EACH(bucket, from)
        tl_histogram_add(arena, into, (unsigned)bucket->index, bucket->count);
}

uint64_t tl_histogram_count(const tl_histogram *histogram)
{
    uint64_t count = 0;
    TL_EACH(bucket, histogram)
        count += bucket->count;
    return count;
}

double tl_histogram_quantile(const tl_histogram *histogram, double share)
{
    /* The allowance keeps 0.07 * 100, which comes out as 7.000000000000001, at rank 7. */
    double rank = share * (double)tl_histogram_count(histogram) * (1 - 1e-15);
    uint64_t seen = 0;
    TL_EACH(bucket, histogram) {
        seen += bucket->count;
        if ((double)seen >= rank)
            return tl_bucket_middle((unsigned)bucket->index);
    }
    return NAN;
}
