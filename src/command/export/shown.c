#include "command/export/shown.h"

#include "core/base/format.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

tl_shown tl_entry_shown(const tl_entry *entry, tl_statistic statistic, const char *unit)
{
    double value = tl_entry_get(entry, statistic);
    bool rate = !strcmp(unit, "bytes/s") || !strcmp(unit, "count/s");
    tl_shown figure = !strcmp(unit, "share") ? tl_percent(value)
                      : rate                 ? tl_scaled(value, unit[0] == 'b' ? "bytes" : "rate")
                                             : tl_scaled(value, unit);
    if (isnan(value))
        return figure;
    tl_shown shown = {""};
    bool estimated = entry->estimated && (statistic == TL_STAT_VALUE || statistic == TL_STAT_SELF);
    tl_format(shown.text, sizeof shown.text, "%s%s%s", estimated ? "~" : "", figure.text,
              rate ? "/s" : "");
    return shown;
}

typedef struct ranked {
    double cost;
    size_t row;
} ranked;

static int by_cost(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost)
                              : (a->row > b->row) - (a->row < b->row);
}

/* A parent ranks at least as high as its children, so the first rows always make a tree. */
static ranked *rank(tl_arena *arena, const tl_sheet *sheet)
{
    const tl_sheet_column *key = NULL;
    TL_EACH(column, &sheet->columns)
        key = !key && column->known >> TL_STAT_SELF & 1 ? column : key;
    ranked *order = tl_arena_alloc(arena, sheet->count, sizeof *order);
    if (!order)
        return NULL;
    for (size_t i = sheet->count; i-- > 0;) {
        double own = key ? tl_entry_get(&key->entries[i], TL_STAT_VALUE) : 0;
        order[i] = (ranked){fmax(order[i].cost, own), i};
        int64_t parent = sheet->rows[i].parent;
        if (parent >= 0)
            order[parent].cost = fmax(order[parent].cost, order[i].cost);
    }
    qsort(order, sheet->count, sizeof *order, by_cost);
    return order;
}

tl_listing tl_sheet_list(tl_arena *arena, const tl_sheet *sheet, size_t limit)
{
    tl_listing listing = {0};
    const ranked *order = rank(arena, sheet);
    /* Rows are numbered from 1 here, so that 0 is the parent of the roots, and "none". */
    size_t *first = tl_arena_alloc(arena, sheet->count + 1, sizeof *first);
    size_t *next = tl_arena_alloc(arena, sheet->count + 1, sizeof *next);
    if (!order || !first || !next)
        return listing;
    for (size_t i = TL_MIN(limit, sheet->count); i-- > 0;) {
        size_t *siblings = &first[sheet->rows[order[i].row].parent + 1];
        next[order[i].row + 1] = *siblings;
        *siblings = order[i].row + 1;
    }
    for (size_t at = first[0], depth = 0; at;) {
        TL_APPEND(arena, &listing, {at - 1, depth});
        if (first[at]) {
            at = first[at];
            depth++;
            continue;
        }
        for (; at && !next[at]; depth--)
            at = (size_t)(sheet->rows[at - 1].parent + 1);
        at = next[at];
    }
    return listing;
}
