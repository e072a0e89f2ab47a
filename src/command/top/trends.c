#include "command/top/trends.h"

#include <math.h>
#include <stdlib.h>

static int by_key(const void *left, const void *right)
{
    const tl_trend *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

const tl_trend *tl_trend_of(const tl_trends *trends, uint64_t key)
{
    const tl_trend wanted = {.key = key};
    return trends->by_key.count
               ? bsearch(&wanted, trends->by_key.items, trends->by_key.count, sizeof wanted, by_key)
               : NULL;
}

void tl_trends_advance(tl_trends *trends, const tl_sheet *sheet)
{
    tl_trends next = {0};
    TL_EACH(section, &sheet->sections) {
        TL_EACH(row, &section->rows) {
            const tl_trend *old = tl_trend_of(trends, row->key);
            tl_trend trend = {.key = row->key};
            for (size_t i = 1; i < TL_TREND_LENGTH; i++)
                trend.values[i - 1] = old ? old->values[i] : NAN;
            trend.values[TL_TREND_LENGTH - 1] = row->values[0];
            TL_APPEND(&next.arena, &next.by_key, trend);
        }
    }
    if (next.by_key.count)
        qsort(next.by_key.items, next.by_key.count, sizeof(tl_trend), by_key);
    tl_arena_free(&trends->arena);
    *trends = next;
}
