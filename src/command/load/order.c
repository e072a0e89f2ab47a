#include "command/load/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t rank_of(const char *name)
{
    /* clang-format off */
    static const char *const usual[] = {
        "time", "cpu-time", "user-time", "system-time", "max-rss", "page-faults",
        "context-switches", "allocs", "alloc-bytes", "frees", "freed-bytes", "peak-bytes",
        "exact-instructions", "exact-branches", "rep-iterations", "syscalls", "instructions",
        "cycles", "ipc", "branches", "branch-misses", "cache-misses", "L1-dcache-load-misses",
        "L1-icache-load-misses", "stalled-cycles-frontend", "stalled-cycles-backend",
        "serial", /* the first CPU probe */
    };
    /* clang-format on */
    size_t rank = 0;
    while (rank < TL_COUNT(usual) && (usual[rank][0] != name[0] || strcmp(usual[rank], name) != 0))
        rank++;
    return rank;
}

static int by_name(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    size_t first = rank_of(a), second = rank_of(b);
    return first != second ? (first > second) - (first < second) : strcmp(a, b);
}

static int by_cost(const void *left, const void *right)
{
    double a = fmax(((const tl_amount *)left)->value, -INFINITY);
    double b = fmax(((const tl_amount *)right)->value, -INFINITY);
    return a != b ? (a < b) - (a > b) : by_name(left, right);
}

void tl_order_names(const tl_field *field, void *items, size_t count)
{
    bool of_spans = !strcmp(field->key, "children") || !strcmp(field->key, "span_time");
    if (count > 1)
        qsort(items, count, tl_field_item_size(field), of_spans ? by_cost : by_name);
}
