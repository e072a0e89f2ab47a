#include "core/base/sort.h"

#include <string.h>

void tl_merge_sort(tl_arena *arena, void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *, const void *), const void *context)
{
    char *spare = count > 1 ? tl_arena_alloc(arena, count, size) : NULL;
    size_t bytes = count * size;
    for (size_t width = size; spare && width < bytes; width *= 2) {
        memcpy(spare, items, bytes);
        for (size_t start = 0; start < bytes; start += 2 * width) {
            size_t middle = TL_MIN(start + width, bytes), end = TL_MIN(middle + width, bytes);
            for (size_t left = start, right = middle, to = start; to < end; to += size) {
                bool left_first =
                    left < middle &&
                    (right == end || compare(spare + left, spare + right, context) <= 0);
                size_t *from = left_first ? &left : &right;
                memcpy((char *)items + to, spare + *from, size);
                *from += size;
            }
        }
    }
}

int tl_compare_falling(const void *left, const void *right, const void *offset)
{
    double a, b;
    memcpy(&a, (const char *)left + *(const size_t *)offset, sizeof a);
    memcpy(&b, (const char *)right + *(const size_t *)offset, sizeof b);
    return TL_ORDER(b, a);
}

size_t tl_count_up_to(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(const void *)((const char *)items + middle * size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
