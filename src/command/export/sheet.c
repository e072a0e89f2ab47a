#include "command/export/sheet.h"

#include <math.h>

const char *const tl_statistic_names[TL_STATISTICS] = {"value", "low", "high", "self", "min",
                                                       "mean",  "p50", "p90",  "p99",  "max"};

tl_sheet *tl_sheet_add(tl_book *book, const char *kind, const char *title, size_t rows)
{
    tl_sheet_row *room = rows ? tl_arena_alloc(book->arena, rows, sizeof *room) : NULL;
    tl_sheet *sheet = room ? TL_PUSH(book->arena, &book->sheets) : NULL;
    if (sheet)
        *sheet = (tl_sheet){
            .kind = kind, .title = title, .rows = room, .room = rows, .arena = book->arena};
    return sheet;
}

tl_sheet_row *tl_sheet_row_add(tl_sheet *sheet, const char *name)
{
    sheet->rows[sheet->count] = (tl_sheet_row){.name = name, .parent = -1};
    return &sheet->rows[sheet->count++];
}

tl_entry *tl_sheet_put(tl_sheet *sheet, const char *metric, const char *unit, tl_measure measure,
                       double value)
{
    static tl_entry discarded; /* spares each caller a check; the arena has failed */
    tl_sheet_column *column = TL_FIND(&sheet->columns, metric);
    if (!column) {
        tl_entry *entries = tl_arena_alloc(sheet->arena, sheet->room, sizeof *entries);
        if (!entries || !(column = TL_PUSH(sheet->arena, &sheet->columns)))
            return &discarded;
        *column = (tl_sheet_column){metric, unit, measure, 1, 0, entries};
    }
    tl_entry *entry = &column->entries[sheet->count - 1];
    entry->present = true;
    tl_entry_set(entry, TL_STAT_VALUE, value);
    return entry;
}

void tl_sheet_put_known(tl_sheet *sheet, const char *metric, const char *unit, tl_measure measure,
                        double value)
{
    if (isfinite(value))
        tl_sheet_put(sheet, metric, unit, measure, value);
}

void tl_entry_set(tl_entry *entry, tl_statistic statistic, double value)
{
    entry->statistics[statistic] = value;
    entry->known |= isfinite(value) ? 1U << statistic : 0;
}

double tl_entry_get(const tl_entry *entry, tl_statistic statistic)
{
    return entry->known >> statistic & 1 ? entry->statistics[statistic] : NAN;
}

void tl_entry_set_spread(tl_entry *entry, const tl_spread *spread, double p50, double p90,
                         double p99)
{
    tl_entry_set(entry, TL_STAT_P50, p50);
    tl_entry_set(entry, TL_STAT_P90, p90);
    tl_entry_set(entry, TL_STAT_P99, p99);
    if (spread->count) {
        tl_entry_set(entry, TL_STAT_MIN, spread->min);
        tl_entry_set(entry, TL_STAT_MEAN, spread->mean);
        tl_entry_set(entry, TL_STAT_MAX, spread->max);
    }
}

const char *tl_sheet_unit(const tl_sheet *sheet, const tl_sheet_column *column, size_t row)
{
    return column->unit ? column->unit : sheet->rows[row].unit;
}

void tl_book_settle(tl_book *book)
{
    TL_EACH(sheet, &book->sheets)
        TL_EACH(column, &sheet->columns)
            for (size_t row = 0; row < sheet->count; row++)
                column->known |= column->entries[row].known;
}
