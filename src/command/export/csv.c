/* RFC 4180, with one line for each metric of each row of each section. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include <math.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, quoted or not. */
static void put_text(tl_page *page, const char *text, const char *after)
{
    tl_text *out = &page->text;
    size_t start = out->length;
    text = text ? text : "";
    const char *first = text + strspn(text, " ");
    tl_text_put(out, *first && strchr("=+-@", *first) ? "'" : "");
    tl_put_visible(out, text);
    if (strpbrk(text, "\",;") && !out->failed) {
        const char *rest = tl_arena_copy(&page->scratch, out->bytes + start);
        tl_text_truncate(out, start);
        for (const char *quote = "\""; *rest; quote = "") {
            tl_text_put(out, quote);
            tl_text_repeat(out, *rest, *rest == '"' ? 2 : 1);
            rest++;
        }
        tl_text_put(out, "\"");
    }
    tl_text_put(out, after);
}

static void put_figure(tl_page *page, double figure)
{
    if (isfinite(figure))
        tl_json_number(&page->text, figure);
    tl_text_put(&page->text, ",");
}

static void put_names(tl_page *page, const tl_section *section, size_t at)
{
    const tl_section_row *row = &section->rows[at];
    put_text(page, section->kind->name, ",");
    put_text(page, section->within, ",");
    put_figure(page, (double)at);
    put_figure(page, row->parent < 0 ? NAN : (double)row->parent);
    put_text(page, row->name, ",");
}

static void put_line(tl_page *page, const tl_section *section, size_t at,
                     const tl_metric_column *column)
{
    const tl_section_entry *entry = column ? &column->entries[at] : &(const tl_section_entry){0};
    put_names(page, section, at);
    put_text(page, column ? column->metric : NULL, ",");
    put_text(page, column ? tl_unit_of(section, column, at) : NULL, ",");
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++)
        put_figure(page, tl_entry_get(entry, s));
    tl_text_put(&page->text, entry->estimated ? "true," : "false,");
    put_text(page, section->rows[at].detail, ",");
    put_text(page, entry->note ? entry->note : section->rows[at].note, "\r\n");
}

static void put_row(tl_page *page, const tl_section *section, size_t at)
{
    size_t start = page->text.length;
    TL_EACH(column, &section->columns)
        if (column->entries[at].present)
            put_line(page, section, at, column);
    if (page->text.length == start)
        put_line(page, section, at, NULL);
}

static int write_run(tl_page *page, const tl_export *export)
{
    tl_report report = tl_report_of(&page->scratch, export->run, NULL);
    tl_text_put(&page->text, "kind,within,id,parent,name,metric,unit,");
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++)
        put_text(page, tl_statistic_names[s], ",");
    tl_text_put(&page->text, "estimated,detail,note\r\n");
    TL_EACH(section, &report.sections)
        for (size_t at = 0; at < section->count; at++)
            put_row(page, section, at);
    return 0;
}

static void put_change(tl_page *page, const tl_change_row *row)
{
    const double figures[] = {row->old, row->new, row->change, row->low, row->high, row->margin};
    put_text(page, row->kind, ",");
    put_text(page, row->name, ",");
    put_text(page, row->metric, ",");
    put_text(page, row->unit, ",");
    for (size_t i = 0; i < TL_COUNT(figures); i++)
        put_figure(page, figures[i]);
    put_text(page, row->verdict, row->fails ? ",true," : ",false,");
    put_text(page, row->note, "\r\n");
}

static void put_unpaired(tl_page *page, const char *name, const char *verdict, const char *note)
{
    tl_text_put(&page->text, ",");
    put_text(page, name, ",,,,,,,,,");
    put_text(page, verdict, ",,");
    put_text(page, note, "\r\n");
}

static void write_comparison(tl_page *page, const tl_comparison *comparison)
{
    tl_text_put(&page->text,
                "kind,name,metric,unit,old,new,change,low,high,margin,verdict,fails,note\r\n");
    TL_EACH(row, &comparison->rows)
        put_change(page, row);
    TL_EACH(failure, &comparison->failed)
        put_unpaired(page, failure->name, "failed",
                     tl_arena_format(&page->scratch, "%s: %s", failure->side, failure->error));
    TL_EACH(name, &comparison->added)
        put_unpaired(page, *name, "added", NULL);
    TL_EACH(name, &comparison->removed)
        put_unpaired(page, *name, "removed", NULL);
    TL_EACH(name, &comparison->skipped)
        put_unpaired(page, *name, "skipped", NULL);
}

const tl_export_format tl_export_as_csv = {"csv", ".csv", 0, write_run, write_comparison};
