/* What the formats share, the choice among them, and CSV. */
#include "measure/gbench/print.h"

#include <string.h>
#include <time.h>

static double shown_time(const tally_gbench_row *row, double seconds)
{
    if (row->kind == TALLY_GBENCH_AGGREGATE && row->is_percentage)
        return seconds;
    return seconds * tl_units_in_a_second(row->unit) / (double)TL_MAX(row->iterations, 1);
}

tl_shown_row tl_row_show(const tally_gbench_row *row, tl_arena *arena)
{
    const char *name = tl_row_run_name(row, arena);
    bool is_aggregate = row->kind != TALLY_GBENCH_REPETITION;
    return (tl_shown_row){
        .name = is_aggregate ? tl_arena_format(arena, "%s_%s", name, row->aggregate) : name,
        .run_name = name,
        .unit = tl_gbench_units[row->unit],
        .order = tl_complexity_name(row->complexity),
        .iterations = (double)row->iterations,
        .real_time = shown_time(row, row->real_seconds),
        .cpu_time = shown_time(row, row->cpu_seconds)};
}

static void put_quoted(tl_text *out, const char *text)
{
    tl_text_put(out, "\"");
    for (; *text; text++)
        tl_text_repeat(out, *text, *text == '"' ? 2 : 1);
    tl_text_put(out, "\"");
}

static void put_csv_counter(tl_text *out, const tally_gbench_row *row, const char *name)
{
    tl_text_put(out, ",");
    for (size_t i = 0; i < row->counter_count; i++)
        if (strcmp(row->counters[i].name, name) == 0)
            tl_text_format(out, "%g", row->counters[i].value);
}

static void put_csv_row(tl_printer *printer, const tally_gbench_row *row,
                        const tl_strings *counters)
{
    tl_text *out = &printer->text;
    tl_shown_row shown = tl_row_show(row, &printer->scratch);
    put_quoted(out, shown.name);
    if (row->outcome != TALLY_GBENCH_RAN) {
        tl_text_put(out, row->outcome == TALLY_GBENCH_FAILED ? ",,,,,,,,true," : ",,,,,,,,false,");
        put_quoted(out, row->message);
    } else {
        const char *unit = row->is_percentage ? "" : shown.unit;
        tl_text_put(out, ",");
        if (row->iterations)
            tl_text_format(out, "%lld", (long long)row->iterations);
        tl_text_format(out, ",%g,%g,%s", shown.real_time, shown.cpu_time,
                       row->kind == TALLY_GBENCH_BIG_O ? shown.order : unit);
        put_csv_counter(out, row, "bytes_per_second");
        put_csv_counter(out, row, "items_per_second");
        tl_text_put(out, ",");
        if (*row->label)
            put_quoted(out, row->label);
        tl_text_put(out, ",,");
    }
    TL_EACH(name, counters)
        put_csv_counter(out, row, *name);
    tl_text_put(out, "\n");
}

static void put_csv(tl_printer *printer, const tally_gbench_row *rows, size_t count)
{
    tl_strings counters = {0};
    tl_text_put(&printer->text, "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,"
                                "items_per_second,label,error_occurred,error_message");
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < rows[row].counter_count; i++) {
            const char *name = rows[row].counters[i].name;
            if (TL_FIND(&counters, name) || strcmp(name, "bytes_per_second") == 0 ||
                strcmp(name, "items_per_second") == 0)
                continue;
            TL_APPEND(&printer->scratch, &counters, name);
            tl_text_put(&printer->text, ",");
            put_quoted(&printer->text, name);
        }
    }
    tl_text_put(&printer->text, "\n");
    for (size_t i = 0; i < count; i++)
        put_csv_row(printer, &rows[i], &counters);
}

static void put_context(tl_printer *printer, bool as_json)
{
    char date[32] = "";
    struct tm now;
    if (gmtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", &now);
    tl_gbench_settings settings = tl_gbench_settings_get(&printer->scratch);
    (as_json ? tl_gbench_json_context : tl_console_context)(printer, tally_gbench_this_machine(),
                                                            date, &settings.context);
}

void tl_gbench_print(tl_printer *printer, const tally_gbench_style *style, int piece,
                     const tally_gbench_row *rows, size_t count)
{
    bool as_json = style->format == TALLY_GBENCH_JSON;
    if (piece == TALLY_GBENCH_PRINT_CONTEXT)
        put_context(printer, as_json);
    else if (piece == TALLY_GBENCH_PRINT_END)
        tl_text_put(&printer->text, as_json ? "\n  ]\n}\n" : "");
    else if (style->format == TALLY_GBENCH_CONSOLE)
        tl_console_rows(printer, style, piece, rows, count);
    else if (style->format == TALLY_GBENCH_CSV)
        put_csv(printer, rows, count);
    else
        for (size_t i = 0; i < count; i++)
            tl_gbench_json_row(printer, &rows[i], tl_row_show(&rows[i], &printer->scratch),
                               !i && !style->earlier_rows);
}

const char *tally_gbench_print(const tally_gbench_style *style, int piece,
                               const tally_gbench_row *rows, size_t count)
{
    TL_KEEP_ERRNO;
    static tl_printer printer;
    tl_text_truncate(&printer.text, 0);
    tl_arena_reuse(&printer.scratch);
    tl_gbench_print(&printer, style, piece, rows, count);
    return tl_text_string(&printer.text);
}
