/* A merged run's imbalance, for the terminal. */
#include "command/export/formats.h"
#include "command/export/shown.h"
#include "core/view/table.h"

enum { USUAL_ROWS = 20 };

#define NOTABLE 0.1

static void put_row(tl_table *table, const tl_sheet *sheet, size_t at)
{
    static const tl_statistic spread[] = {TL_STAT_MIN, TL_STAT_MEAN, TL_STAT_MAX};
    const tl_sheet_row *row = &sheet->rows[at];
    const tl_entry *part = &sheet->columns.items[0].entries[at];
    double imbalance = tl_entry_get(&sheet->columns.items[1].entries[at], TL_STAT_VALUE);
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, row->name);
    for (size_t i = 0; i < TL_COUNT(spread); i++)
        tl_table_cell(table, TL_PLAIN, tl_entry_shown(part, spread[i], row->unit).text);
    tl_table_cell(table, imbalance > NOTABLE ? TL_YELLOW : TL_PLAIN, tl_percent(imbalance).text);
    tl_table_format(table, TL_DIM, "%.48s", row->detail ? row->detail : "");
    if (row->note)
        tl_table_note(table, TL_DIM, row->note);
}

void tl_export_imbalance(tl_page *page, const tl_saved_run *saved, size_t limit)
{
    static const char *const headings[] = {"min", "mean", "max", "imbalance"};
    tl_book book = {.arena = &page->scratch, .run = &saved->run};
    tl_book_add_parts(&book, saved);
    if (book.sheets.count < 2 || page->scratch.failed)
        return;
    const tl_sheet *sheet = book.sheets.items;
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "each part");
    for (size_t i = 0; i < TL_COUNT(headings); i++)
        tl_table_column(&table, TL_RIGHT, headings[i]);
    tl_table_column(&table, TL_LEFT, "");
    limit = limit ? limit : USUAL_ROWS;
    for (size_t i = 0; i < sheet->count && i < limit; i++)
        put_row(&table, sheet, i);
    tl_page_gap(page);
    tl_table_draw(&table);
    if (sheet->count > limit)
        tl_page_line(page, TL_DIM, 0, "%zu more; `tally report --limit N` shows them.",
                     sheet->count - limit);
    tl_page_line(page, TL_DIM, 0, "%s", sheet->note);
}
