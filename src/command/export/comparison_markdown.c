#include "command/export/comparison.h"
#include "command/export/put.h"
#include "core/view/units.h"

/* GitHub refuses a comment of more than 65,536 characters. */
enum { ROOM_FOR_ROWS = 55000, ROOM = 60000 };

static void put_line(tl_text *out, const char *before, const char *text, const char *after)
{
    if (out->length <= ROOM)
        tl_markdown_put(out, before, text, after);
}

static void put_row(tl_printer *printer, const tl_change_row *row)
{
    static const char *const marks[] = {
        [TL_PLAIN] = "", [TL_RED] = "🔴 ", [TL_YELLOW] = "🟡 ", [TL_GREEN] = "🟢 "};
    tl_text *out = &printer->text;
    put_line(out, "| ", row->name, " | ");
    tl_markdown_text(out, row->metric);
    tl_text_format(out, " | %s | %s | %s | %s | %s", tl_scaled(row->old, row->unit).text,
                   tl_scaled(row->new, row->unit).text, tl_row_change(&printer->scratch, row),
                   tl_row_interval(&printer->scratch, row), marks[tl_row_ink(row)]);
    put_line(out, "", tl_row_verdict(&printer->scratch, row), " |\n");
}

typedef enum importance { QUIET, CHANGED, FAILING } importance;

static importance importance_of(const tl_change_row *row)
{
    if (row->fails)
        return FAILING;
    return tl_row_is(row, TL_SAME) || tl_row_is(row, TL_UNSURE) ? QUIET : CHANGED;
}

static size_t count_rows(const tl_comparison *comparison, importance least, importance most)
{
    size_t count = 0;
    TL_EACH(row, &comparison->rows)
        count += importance_of(row) >= least && importance_of(row) <= most;
    return count;
}

static void put_table(tl_printer *printer, const tl_comparison *comparison, importance least,
                      importance most)
{
    size_t left = count_rows(comparison, least, most);
    tl_text_put(&printer->text, "\n| | metric | old | new | change | interval | verdict |\n"
                                "|---|---|--:|--:|--:|--:|---|\n");
    for (int level = (int)most; level >= (int)least; level--) {
        TL_EACH(row, &comparison->rows) {
            if ((int)importance_of(row) == level && printer->text.length < ROOM_FOR_ROWS) {
                put_row(printer, row);
                left--;
            }
        }
    }
    if (left)
        tl_text_format(&printer->text, "\n%zu more rows did not fit.\n", left);
}

static void put_reasons(tl_printer *printer, const tl_comparison *comparison)
{
    tl_text *out = &printer->text;
    TL_EACH(row, &comparison->rows) {
        if (!row->note && (!row->causes.count || tl_row_only_explains(row)))
            continue;
        put_line(out, "\n**Why:** ", row->name, ", ");
        put_line(out, "", row->metric, "\n\n");
        if (row->note)
            put_line(out, "- ", row->note, "\n");
        TL_EACH(cause, &row->causes)
            put_line(out, "- ", tl_cause_phrase(&printer->scratch, cause), "\n");
    }
}

static void put_names(tl_text *out, const char *title, const tl_strings *names)
{
    TL_EACH(name, names)
        put_line(out, title, *name, "\n");
}

void tl_comparison_markdown(tl_printer *printer, const tl_comparison *comparison)
{
    tl_text *out = &printer->text;
    const char *unfailed = tl_comparison_is_undecided(comparison) ? "### ⚠️ " : "### ✅ ";
    put_line(out, comparison->passed ? unfailed : "### ❌ ", comparison->summary, "\n");
    put_line(out, "\nFrom ", comparison->old_name, " to ");
    put_line(out, "", comparison->new_name, ".\n");
    put_names(out, "\n> [!WARNING]\n> ", &comparison->alerts);
    TL_EACH(failure, &comparison->failed)
        put_line(out, "\n**Failed** ",
                 tl_arena_format(&printer->scratch, "(%s): %s: %s", failure->side, failure->name,
                                 failure->error),
                 "\n");
    tl_strings phrases = tl_outcome_phrases(&printer->scratch, comparison);
    put_names(out, "\n", &phrases);
    put_names(out, "\n**Removed:** ", &comparison->removed);
    if (count_rows(comparison, CHANGED, FAILING))
        put_table(printer, comparison, CHANGED, FAILING);
    put_reasons(printer, comparison);
    put_names(out, "\n**Added:** ", &comparison->added);
    put_names(out, "\n**Skipped:** ", &comparison->skipped);
    put_names(out, "\n**Warning:** ", &comparison->warnings);
    size_t quiet = count_rows(comparison, QUIET, QUIET);
    if (!quiet)
        return;
    tl_text_format(out, "\n<details><summary>%zu rows are the same or unsure</summary>\n", quiet);
    put_table(printer, comparison, QUIET, QUIET);
    tl_text_put(out, "\n</details>\n");
}
