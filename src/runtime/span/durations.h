/* Adding a time to a histogram, as cheaply as spans and probes need it done.
 *
 * The first octave has a bucket for each value, so it says all that there is to know about its
 * times. They are left out of the sum of squares, and the reader works their squares out. That
 * spares the arithmetic for the shortest calls, which are those that our cost distorts most. */
#ifndef TL_RUNTIME_SPAN_DURATIONS_H
#define TL_RUNTIME_SPAN_DURATIONS_H

#include "core/base/compiler.h"
#include "core/stats/histogram.h"
#include <stdatomic.h>

TL_INLINE bool tl_is_in_first_octave(int64_t value)
{
    return (uint64_t)value < TL_OCTAVE_BUCKETS;
}

/* tl_bucket_of in two parts, for a value beyond the first octave. */
typedef struct tl_bucket_place {
    size_t octave, bucket;
} tl_bucket_place;

TL_INLINE tl_bucket_place tl_bucket_place_of(int64_t value)
{
    size_t shift = (size_t)(63 ^ __builtin_clzll((uint64_t)value)) - TL_OCTAVE_BITS;
    return (tl_bucket_place){shift + 1, ((uint64_t)value >> shift) % TL_OCTAVE_BUCKETS};
}

/* Appends the buckets of one octave, whose `counts` may be NULL, and may still be rising. */
static inline void tl_octave_read(tl_arena *arena, tl_histogram *histogram, unsigned octave,
                                  const _Atomic uint64_t *counts)
{
    for (unsigned i = 0; counts && i < TL_OCTAVE_BUCKETS; i++) {
        uint64_t count = atomic_load_explicit(&counts[i], memory_order_relaxed);
        if (count)
            TL_APPEND(arena, histogram, {octave * TL_OCTAVE_BUCKETS + i, count});
    }
}

/* What the first octave adds to the sum of squares. */
static inline double tl_first_octave_squares(const tl_histogram *histogram)
{
    double squares = 0;
    for (size_t i = 0; i < histogram->count; i++) {
        const tl_bucket *bucket = &histogram->items[i];
        if (bucket->index < TL_OCTAVE_BUCKETS)
            squares += (double)(bucket->index * bucket->index) * (double)bucket->count;
    }
    return squares;
}

#endif
