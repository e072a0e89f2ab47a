/* The recent past of each row, for its sparkline. */
#ifndef TL_COMMAND_TOP_TRENDS_H
#define TL_COMMAND_TOP_TRENDS_H

#include "command/top/sheet.h"

enum { TL_TREND_LENGTH = 12 };

typedef struct tl_trend {
    uint64_t key;
    double values[TL_TREND_LENGTH]; /* the latest last; NaN before the row appeared */
} tl_trend;

/* Start from {0}. */
typedef struct tl_trends {
    tl_arena arena;
    TL_LIST(tl_trend) by_key;
} tl_trends;

/* Adds a snapshot's value to each row of the sheet, and forgets the rows that it lacks. */
void tl_trends_advance(tl_trends *trends, const tl_sheet *sheet);

const tl_trend *tl_trend_of(const tl_trends *trends, uint64_t key);

#endif
