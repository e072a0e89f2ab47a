/* A stable sort that takes its memory from an arena, where qsort may call malloc. */
#ifndef TL_CORE_BASE_SORT_H
#define TL_CORE_BASE_SORT_H

#include "core/base/memory.h"

/* -1, 0 or 1, as `a` is less than, equal to or greater than `b`. */
#define TL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* `compare` is as for qsort, and is also given `context`. Failure shows in the arena. */
void tl_merge_sort(tl_arena *arena, void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *, const void *), const void *context);

#define TL_SORT(arena, list, compare) \
    tl_merge_sort(arena, (list)->items, (list)->count, sizeof *(list)->items, compare, NULL)

#endif
