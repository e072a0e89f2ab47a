/* Log-linear histograms. Values under 128 have a bucket each; above, each power of two is cut into
 * 64, so a bucket's middle is within 0.8% of every value in it.
 *
 * The numbering of the buckets is part of the run file's format. */
#ifndef TL_CORE_STATS_HISTOGRAM_H
#define TL_CORE_STATS_HISTOGRAM_H

#include "core/base/memory.h"
#include <stdint.h>

enum {
    TL_OCTAVE_BITS = 6,
    TL_OCTAVE_BUCKETS = 1 << TL_OCTAVE_BITS,
    TL_OCTAVES = 64 - TL_OCTAVE_BITS + 1,
    TL_BUCKETS = TL_OCTAVES * TL_OCTAVE_BUCKETS,
};

static inline unsigned tl_bucket_of(uint64_t value)
{
    unsigned shift = 63 - TL_OCTAVE_BITS - (unsigned)__builtin_clzll(value | TL_OCTAVE_BUCKETS);
    return (shift << TL_OCTAVE_BITS) + (unsigned)(value >> shift);
}

/* The least value in a bucket, the greatest, and the middle. */
uint64_t tl_bucket_low(unsigned bucket);
uint64_t tl_bucket_high(unsigned bucket);
double tl_bucket_middle(unsigned bucket);

typedef struct tl_bucket {
    uint64_t index, count;
} tl_bucket;

/* The buckets in use, in rising order. Start from {0}. */
typedef TL_LIST(tl_bucket) tl_histogram;

void tl_histogram_add(tl_arena *arena, tl_histogram *histogram, unsigned bucket, uint64_t count);
void tl_histogram_merge(tl_arena *arena, tl_histogram *into, const tl_histogram *from);
uint64_t tl_histogram_count(const tl_histogram *histogram);

/* The value that `share` of the values do not exceed (the nearest rank); NaN when empty. */
double tl_histogram_quantile(const tl_histogram *histogram, double share);

#endif
