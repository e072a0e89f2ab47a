/* RFC 4180, with one line for each metric of each row of each section. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include <math.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, quoted or not. */
static void put_text(tl_printer *printer, const char *text, const char *after)
{
    tl_text *out = &printer->text;
    size_t start = out->length;
    text = text ? text : "";
    const char *first = text + strspn(text, " ");
    tl_text_put(out, *first && strchr("=+-@", *first) ? "'" : "");
    tl_put_visible(out, text);
    if (strpbrk(text, "\",;") && !out->failed) {
        const char *rest = tl_arena_copy(&printer->scratch, out->bytes + start);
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

static void put_figure(tl_printer *printer, double figure)
{
    if (isfinite(figure))
        tl_json_number(&printer->text, figure);
    tl_text_put(&printer->text, ",");
}

static void put_names(tl_printer *printer, const tl_section *section, size_t at)
{
    const tl_section_row *row = &section->rows[at];
    put_text(printer, section->kind->name, ",");
    put_text(printer, section->within, ",");
    put_figure(printer, (double)at);
    put_figure(printer, row->parent < 0 ? NAN : (double)row->parent);
    put_text(printer, row->name, ",");
}

static void put_line(tl_printer *printer, const tl_section *section, size_t at,
                     const tl_metric_column *column)
{
    const tl_section_entry *entry = column ? &column->entries[at] : &(const tl_section_entry){0};
    put_names(printer, section, at);
    put_text(printer, column ? column->metric : NULL, ",");
    put_text(printer, column ? tl_unit_of(section, column, at) : NULL, ",");
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++)
        put_figure(printer, tl_entry_get(entry, s));
    tl_text_put(&printer->text, entry->estimated ? "true," : "false,");
    put_text(printer, section->rows[at].detail, ",");
    put_text(printer, entry->note ? entry->note : section->rows[at].note, "\r\n");
}

static void put_row(tl_printer *printer, const tl_section *section, size_t at)
{
    size_t start = printer->text.length;
    TL_EACH(column, &section->columns)
        if (column->entries[at].present)
            put_line(printer, section, at, column);
    if (printer->text.length == start)
        put_line(printer, section, at, NULL);
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    tl_report report = tl_report_of(&printer->scratch, export->run, NULL);
    tl_text_put(&printer->text, "kind,within,id,parent,name,metric,unit,");
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++)
        put_text(printer, tl_statistic_names[s], ",");
    tl_text_put(&printer->text, "estimated,detail,note\r\n");
    TL_EACH(section, &report.sections)
        for (size_t at = 0; at < section->count; at++)
            put_row(printer, section, at);
    return 0;
}

static void put_change(tl_printer *printer, const tl_change_row *row)
{
    const double figures[] = {row->old, row->new, row->change, row->low, row->high, row->margin};
    put_text(printer, row->kind, ",");
    put_text(printer, row->name, ",");
    put_text(printer, row->metric, ",");
    put_text(printer, row->unit, ",");
    for (size_t i = 0; i < TL_COUNT(figures); i++)
        put_figure(printer, figures[i]);
    put_text(printer, row->verdict, row->fails ? ",true," : ",false,");
    put_text(printer, row->note, "\r\n");
}

static void put_unpaired(tl_printer *printer, const char *name, const char *verdict,
                         const char *note)
{
    tl_text_put(&printer->text, ",");
    put_text(printer, name, ",,,,,,,,,");
    put_text(printer, verdict, ",,");
    put_text(printer, note, "\r\n");
}

static void write_comparison(tl_printer *printer, const tl_comparison *comparison)
{
    tl_text_put(&printer->text,
                "kind,name,metric,unit,old,new,change,low,high,margin,verdict,fails,note\r\n");
    TL_EACH(row, &comparison->rows)
        put_change(printer, row);
    TL_EACH(failure, &comparison->failed)
        put_unpaired(printer, failure->name, "failed",
                     tl_arena_format(&printer->scratch, "%s: %s", failure->side, failure->error));
    TL_EACH(name, &comparison->added)
        put_unpaired(printer, *name, "added", NULL);
    TL_EACH(name, &comparison->removed)
        put_unpaired(printer, *name, "removed", NULL);
    TL_EACH(name, &comparison->skipped)
        put_unpaired(printer, *name, "skipped", NULL);
}

const tl_export_format tl_export_as_csv = {"csv", ".csv", 0, write_run, write_comparison};
