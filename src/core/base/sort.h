/* A stable sort that takes its memory from an arena, where qsort may call malloc. */
#ifndef TL_CORE_BASE_SORT_H
#define TL_CORE_BASE_SORT_H

#include "core/base/memory.h"
#include <stdint.h>

/* -1, 0 or 1, as `a` is less than, equal to or greater than `b`. */
#define TL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* `compare` is as for qsort, and is also given `context`. Failure shows in the arena. */
void tl_merge_sort(tl_arena *arena, void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *, const void *), const void *context);

#define TL_SORT(arena, list, compare)                                                      \
    tl_merge_sort(arena, (list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), \
                  compare, NULL)

/* Sorts a list of structs by a member that is a double, the greatest first. */
#define TL_SORT_FALLING(arena, list, member)                                                      \
    tl_merge_sort(arena, (list)->items, (list)->count, sizeof *(list)->items, tl_compare_falling, \
                  (const size_t[]){offsetof(__typeof__(*(list)->items), member)})
int tl_compare_falling(const void *left, const void *right, const void *offset);

/* Among structs that start with a uint64_t and are sorted by it, how many have one up to `key`. */
size_t tl_count_up_to(const void *items, size_t count, size_t size, uint64_t key);

#endif
