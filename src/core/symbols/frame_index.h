/* .eh_frame_hdr, the sorted list of a module's functions, which stripping leaves in place. */
#ifndef TL_CORE_SYMBOLS_FRAME_INDEX_H
#define TL_CORE_SYMBOLS_FRAME_INDEX_H

#include <stddef.h>
#include <stdint.h>

/* The version and the encodings that linkers write. */
#define TL_USUAL_FRAME_INDEX "\x01\x1b\x03\x3b"

/* The section in that form. `start` and `entry` count from its first byte. */
typedef struct tl_frame_index {
    uint8_t form[4];
    int32_t frames; /* from this field to .eh_frame */
    uint32_t count;
    struct tl_indexed_function {
        int32_t start, entry;
    } functions[];
} tl_frame_index;

/* How many functions start at or before a distance from the index. */
static inline size_t tl_frame_index_rank(const tl_frame_index *index, int64_t distance)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (index->functions[middle].start <= distance)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
