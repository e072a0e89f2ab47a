#include "core/view/text.h"

#include <math.h>
#include <string.h>

enum { DEEPEST_INDENT = 16, LONGEST_LIST = 4096 };

const char *tl_joined(tl_arena *arena, const char *list, const char *separator, const char *item)
{
    if (!list)
        return tl_arena_copy(arena, item);
    size_t length = strlen(list);
    if (length > LONGEST_LIST) /* no line shows more, and each step copies it all */
        return list;
    char *joined = tl_arena_alloc(arena, length + strlen(separator) + strlen(item) + 1, 1);
    if (joined)
        stpcpy(stpcpy(stpcpy(joined, list), separator), item);
    return joined ? joined : "";
}

static double share_of(const tl_section *section, const tl_metric_column *column, size_t row,
                       double value)
{
    int64_t parent = section->rows[row].parent;
    if (!column || column->type != TL_RUNNING_TOTAL)
        return NAN;
    return value /
           (parent < 0 ? column->whole : tl_entry_get(&column->entries[parent], TL_STAT_VALUE));
}

static double statistic_of(const tl_view *view, const tl_section_entry *entry, unsigned statistic)
{
    double shares[TL_MOST_PERCENTILES];
    if (statistic < TL_VIEW_PERCENTILE)
        return tl_entry_get(entry, statistic);
    tl_view_percentiles(view, shares);
    return tl_entry_percentile(entry, shares[statistic - TL_VIEW_PERCENTILE]);
}

static void put_cell(tl_table *table, const tl_section *section, size_t row,
                     const tl_layout_column *shown)
{
    const tl_metric_column *column = tl_column_of(section, shown->metric);
    const tl_section_entry *entry = tl_entry_of(section, shown->metric, row);
    const char *unit = tl_unit_of(section, column, row);
    unsigned style = shown->style, statistic = style & TL_STATISTIC_BITS;
    tl_ink ink = style & TL_FAINT ? TL_DIM : entry->ink;
    bool estimated = entry->estimated & TL_BIT(statistic) && !(style & TL_UNMARKED);
    bool lacks_spread = statistic >= TL_STAT_MIN && entry->known < TL_BIT(TL_STAT_MIN);
    double value = statistic_of(section->view, entry, statistic);
    value = style & TL_AS_SHARE ? share_of(section, column, row, value) : value;
    if (entry->text && statistic == TL_STAT_VALUE) {
        tl_table_cell(table, ink, entry->text);
    } else if (!isfinite(value) || (value == 0 && style & TL_UNLESS_ZERO)) {
        tl_table_cell(table, TL_DIM, style & TL_OR_MISSING && !lacks_spread ? "n/a" : "");
    } else {
        tl_shown figure = tl_scaled(value, style & TL_AS_SHARE ? "share" : unit);
        if (style & TL_AS_GIVEN)
            figure = tl_as_given(value);
        else if (style & TL_IN_FULL && !estimated)
            figure = tl_in_full(value, unit);
        tl_table_cell(table, ink, tl_marked(figure, estimated).text);
    }
}

static void put_row(tl_table *table, const tl_section *section, const tl_layout *layout,
                    tl_listed listed)
{
    const tl_section_row *row = &section->rows[listed.row];
    const char *depth = listed.depth > DEEPEST_INDENT
                            ? tl_arena_format(section->arena, "[%zu] ", listed.depth)
                            : "";
    tl_table_row(table);
    tl_table_format(table, row->label.ink, "%*s%s%s", 2 * (int)TL_MIN(listed.depth, DEEPEST_INDENT),
                    "", depth, row->label.text ? row->label.text : row->name);
    if (row->outcome.text)
        tl_table_cell(table, row->outcome.ink, row->outcome.text);
    for (const tl_layout_column *shown = layout->columns; shown->heading && !row->outcome.text;
         shown++)
        put_cell(table, section, listed.row, shown);
    TL_EACH(remark, &row->remarks)
        if (!layout->omits_remarks)
            tl_table_note(table, remark->ink, remark->text);
}

void tl_text_rows(tl_printer *printer, const tl_section *section, const tl_layout *layout,
                  const tl_listing *listing)
{
    tl_table table = {.printer = printer, .squeezes_names = layout->squeezes_names};
    if (printer->scratch.failed)
        return;
    tl_table_column(&table, TL_LEFT, layout->heading);
    for (const tl_layout_column *shown = layout->columns; shown->heading; shown++)
        tl_table_column(&table, shown->style & TL_WORDS ? TL_LEFT : TL_RIGHT, shown->heading);
    TL_EACH(listed, listing)
        put_row(&table, section, layout, *listed);
    tl_table_draw(&table);
}

void tl_text_section(tl_printer *printer, const tl_section *section, const tl_layout *layout)
{
    size_t limit = section->view->limit ? (size_t)section->view->limit : layout->limit;
    tl_listing listing = tl_section_list(section, limit && !layout->is_whole ? limit : SIZE_MAX);
    tl_text_rows(printer, section, layout, &listing);
    size_t left_out = section->count - listing.count;
    if (left_out && layout->more)
        tl_printer_line(printer, TL_DIM, 0, "%zu %s", left_out, layout->more);
    else if (left_out)
        tl_printer_line(printer, TL_DIM, 0, "and %zu more, which `tally report --limit N` shows",
                        left_out);
}

tl_table tl_summary_table(tl_printer *printer)
{
    tl_table table = {.printer = printer};
    tl_table_column(&table, TL_LEFT, "");
    tl_table_column(&table, TL_RIGHT, "");
    tl_table_column(&table, TL_LEFT, "");
    return table;
}

static void put_title(tl_printer *printer, const tl_run *run)
{
    tl_arena *arena = &printer->scratch;
    const tl_program *program = run->program;
    const char *title = NULL;
    if (program && program->arguments.count && !run->benchmarks.count) {
        TL_EACH(argument, &program->arguments)
            title = tl_joined(arena, title, " ", tl_arena_format(arena, "%.200s", *argument));
    } else if (program) {
        title = program->name;
    }
    if (run->label)
        title = tl_joined(arena, title, " ", tl_arena_format(arena, "[%s]", run->label));
    if (run->machine && run->machine->cpu)
        title = tl_joined(arena, title, " ", tl_arena_format(arena, "on %s", run->machine->cpu));
    if (title)
        tl_printer_line(printer, TL_BOLD, 0, "%s", title);
}

void tl_sections_text(tl_printer *printer, const tl_report *report)
{
    TL_EACH(section, &report->sections)
        if (section->kind->put_text && !printer->scratch.failed)
            section->kind->put_text(printer, section);
}

void tl_report_text(tl_printer *printer, const tl_run *run, const tl_view *view)
{
    tl_report report = tl_report_of(&printer->scratch, run, view);
    put_title(printer, run);
    tl_sections_text(printer, &report);
}

tl_printer tl_benchmark_names(const tl_run *run)
{
    tl_printer printer = {0};
    TL_EACH(benchmark, &run->benchmarks) {
        tl_text_visible(&printer.text, benchmark->name);
        tl_text_put(&printer.text, "\n");
    }
    return printer;
}
