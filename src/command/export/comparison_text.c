#include "command/export/comparison.h"
#include "core/view/table.h"
#include "core/view/units.h"
#include <math.h>
#include <string.h>

static void put_row(tl_table *table, const tl_change_row *row, bool named, bool borrows)
{
    tl_arena *scratch = &table->printer->scratch;
    tl_table_row(table);
    tl_table_format(table, TL_PLAIN, "%s", named ? row->name : "");
    tl_table_cell(table, TL_PLAIN,
                  strcmp(row->metric, TL_METRIC_INSTRUCTIONS) ? row->metric : "exact instrs");
    tl_table_cell(table, TL_PLAIN, tl_scaled(row->old, row->unit).text);
    tl_table_cell(table, TL_PLAIN, tl_scaled(row->new, row->unit).text);
    tl_table_cell(table, tl_row_ink(row), tl_row_change(scratch, row));
    tl_table_cell(table, TL_DIM, tl_row_interval(scratch, row));
    tl_table_cell(table, tl_row_ink(row), tl_row_verdict(scratch, row));
    if (row->note)
        tl_table_note(table, TL_PLAIN, row->note);
    TL_EACH(cause, &row->causes)
        if (!borrows || strcmp(cause->kind, "span") == 0)
            tl_table_note(table, cause == row->causes.items ? TL_PLAIN : TL_DIM,
                          tl_cause_phrase(scratch, cause));
}

/* A detail or a percentile that only follows the row above it is no news. */
static bool echoes(const tl_change_row *row)
{
    if (row->gates || strcmp(row[-1].verdict, row->verdict) != 0)
        return false;
    if (isnan(row->percentile))
        return tl_metric_traits(row->metric, NULL).detail;
    return fabs(row->change - row[-1].change) < fabs(row[-1].change) / 2;
}

static void put_rows(tl_printer *printer, const tl_comparison *comparison)
{
    static const char *const numbers[] = {"old", "new", "change", "interval"};
    tl_table table = {.printer = printer, .squeezes_names = true};
    tl_table_column(&table, TL_LEFT, "");
    tl_table_column(&table, TL_LEFT, "metric");
    for (size_t i = 0; i < TL_COUNT(numbers); i++)
        tl_table_column(&table, TL_RIGHT, numbers[i]);
    tl_table_column(&table, TL_LEFT, "verdict");
    const char *named = NULL;
    TL_EACH(row, &comparison->rows) {
        if (tl_row_is_notable(row) && !(named == row->name && echoes(row))) {
            put_row(&table, row, !named || strcmp(named, row->name) != 0,
                    tl_row_borrows_causes(comparison, row));
            named = row->name;
        }
    }
    tl_printer_gap(printer);
    tl_table_draw(&table);
    size_t left_out = comparison->rows.count - table.rows.count;
    if (left_out == 1)
        tl_printer_line(printer, TL_DIM, 0, "1 more row has no news; --format json shows it.");
    else if (left_out)
        tl_printer_line(printer, TL_DIM, 0, "%zu more rows have no news; --format json shows them.",
                        left_out);
}

static void put_names(tl_printer *printer, tl_ink ink, const char *title, const tl_strings *names)
{
    TL_EACH(name, names)
        tl_printer_line(printer, ink, 0, "%s%s", title, *name);
}

void tl_comparison_text(tl_printer *printer, const tl_comparison *comparison)
{
    tl_printer_gap(printer);
    tl_printer_line(printer, TL_BOLD, 0, "%s → %s", comparison->old_name, comparison->new_name);
    put_names(printer, TL_YELLOW, "NOTE: ", &comparison->alerts);
    put_rows(printer, comparison);
    tl_printer_gap(printer);
    put_names(printer, TL_PLAIN, "Added: ", &comparison->added);
    put_names(printer, TL_YELLOW, "Removed: ", &comparison->removed);
    put_names(printer, TL_DIM, "Skipped: ", &comparison->skipped);
    TL_EACH(failure, &comparison->failed)
        tl_printer_line(printer, TL_RED, 0, "Failed (%s): %s: %s", failure->side, failure->name,
                        failure->error);
    put_names(printer, TL_YELLOW, "Warning: ", &comparison->warnings);
    tl_strings phrases = tl_outcome_phrases(&printer->scratch, comparison);
    put_names(printer, TL_PLAIN, "", &phrases);
    tl_ink unfailed = tl_comparison_is_undecided(comparison) ? TL_YELLOW : TL_BOLD;
    tl_printer_line(printer, comparison->passed ? unfailed : TL_RED, 0, "%s", comparison->summary);
}
