/* RFC 4180, with one line for each metric of each row of each section. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include <math.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, quoted or not. */
static void put_text(tl_text *out, const char *text, const char *after)
{
    text = text ? text : "";
    const char *first = text + strspn(text, " "), *quote = strpbrk(text, "\",;") ? "\"" : "";
    tl_text_put(out, quote);
    tl_text_put(out, *first && strchr("=+-@", *first) ? "'" : "");
    tl_put_escaped(out, text, "\"", TL_DOUBLED);
    tl_text_put(out, quote);
    tl_text_put(out, after);
}

static void put_figure(tl_text *out, double figure)
{
    if (isfinite(figure))
        tl_json_number(out, figure);
    tl_text_put(out, ",");
}

static void put_line(tl_text *out, const tl_section *section, size_t at,
                     const tl_metric_column *column)
{
    const tl_section_entry *entry = column ? &column->entries[at] : &(const tl_section_entry){0};
    const tl_section_row *row = &section->rows[at];
    put_text(out, section->kind->name, ",");
    put_text(out, section->within, ",");
    put_figure(out, (double)at);
    put_figure(out, row->parent < 0 ? NAN : (double)row->parent);
    put_text(out, row->name, ",");
    put_text(out, column ? column->metric : NULL, ",");
    put_text(out, column ? tl_unit_of(section, column, at) : NULL, ",");
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++)
        put_figure(out, tl_entry_get(entry, s));
    tl_text_put(out, entry->estimated ? "true," : "false,");
    put_text(out, row->detail, ",");
    put_text(out, entry->note ? entry->note : row->note, "\r\n");
}

static void put_row(tl_text *out, const tl_section *section, size_t at)
{
    size_t start = out->length;
    TL_EACH(column, &section->columns)
        if (column->entries[at].present)
            put_line(out, section, at, column);
    if (out->length == start)
        put_line(out, section, at, NULL);
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    tl_text *out = &printer->text;
    tl_report report = tl_report_of(&printer->scratch, export->run, NULL);
    tl_text_put(out, "kind,within,id,parent,name,metric,unit,");
    for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++)
        put_text(out, tl_statistic_names[s], ",");
    tl_text_put(out, "estimated,detail,note\r\n");
    TL_EACH(section, &report.sections)
        for (size_t at = 0; at < section->count; at++)
            put_row(out, section, at);
    return 0;
}

static void put_change(tl_text *out, const tl_change_row *row)
{
    const double figures[] = {row->old, row->new, row->change, row->low, row->high, row->margin};
    put_text(out, row->kind, ",");
    put_text(out, row->name, ",");
    put_text(out, row->metric, ",");
    put_text(out, row->unit, ",");
    for (size_t i = 0; i < TL_COUNT(figures); i++)
        put_figure(out, figures[i]);
    put_text(out, row->verdict, row->fails ? ",true," : ",false,");
    put_text(out, row->note, "\r\n");
}

static void put_unpaired(tl_text *out, const char *name, const char *verdict, const char *note)
{
    tl_text_put(out, ",");
    put_text(out, name, ",,,,,,,,,");
    put_text(out, verdict, ",,");
    put_text(out, note, "\r\n");
}

static void write_comparison(tl_printer *printer, const tl_comparison *comparison)
{
    tl_text *out = &printer->text;
    tl_text_put(out, "kind,name,metric,unit,old,new,change,low,high,margin,verdict,fails,note\r\n");
    TL_EACH(row, &comparison->rows)
        put_change(out, row);
    TL_EACH(failure, &comparison->failed)
        put_unpaired(out, failure->name, "failed",
                     tl_arena_format(&printer->scratch, "%s: %s", failure->side, failure->error));
    TL_EACH(name, &comparison->added)
        put_unpaired(out, *name, "added", NULL);
    TL_EACH(name, &comparison->removed)
        put_unpaired(out, *name, "removed", NULL);
    TL_EACH(name, &comparison->skipped)
        put_unpaired(out, *name, "skipped", NULL);
}

const tl_export_format tl_export_as_csv = {"csv", ".csv", 0, write_run, write_comparison};
