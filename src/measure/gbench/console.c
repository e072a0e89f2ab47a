/* Google Benchmark's table, with its columns where scripts expect them. */
#include "measure/gbench/print.h"
#include <math.h>
#include <string.h>

enum { NARROWEST_COUNTER = 10 };

void tl_console_context(tl_printer *printer, const tally_gbench_machine *machine, const char *date,
                        const tl_context_entries *extra)
{
    tl_text *out = &printer->text;
    tl_text_format(out, "%s\nRunning %s\nRun on (%d X ", date,
                   tl_printer_visible(printer, machine->executable), machine->cpus);
    if (machine->mhz > 0)
        tl_text_format(out, "%g MHz ", machine->mhz);
    tl_text_format(out, "CPU%s)\n%s", machine->cpus > 1 ? "s" : "",
                   machine->cache_count ? "CPU Caches:\n" : "");
    for (int i = 0; i < machine->cache_count; i++)
        tl_text_format(out, "  L%d %s %lld KiB (x%d)\n", machine->caches[i].level,
                       machine->caches[i].type, (long long)machine->caches[i].size / 1024,
                       machine->cpus / TL_MAX(machine->caches[i].sharing, 1));
    for (int i = 0; i < machine->load_count; i++)
        tl_text_format(out, "%s%.2f%s", i ? ", " : "Load Average: ", machine->loads[i],
                       i + 1 == machine->load_count ? "\n" : "");
    TL_EACH(entry, extra)
        tl_text_format(out, "%s: %s\n", tl_printer_visible(printer, entry->key),
                       tl_printer_visible(printer, entry->value));
}

static int counter_width(const char *name)
{
    return (int)TL_MAX(strlen(name), NARROWEST_COUNTER);
}

static void put_headings(tl_printer *printer, const tally_gbench_style *style,
                         const tally_gbench_row *row)
{
    tl_arena *arena = &printer->scratch;
    const char *line = tl_arena_format(
        arena, "%-*s %13s %15s %12s%s", (int)style->name_width, "Benchmark", "Time", "CPU",
        "Iterations", row->counter_count && !style->tabular ? " UserCounters..." : "");
    for (size_t i = 0; style->tabular && i < row->counter_count; i++) {
        const char *name = tl_printer_visible(printer, row->counters[i].name);
        line = tl_arena_format(arena, "%s %*s", line, counter_width(name), name);
    }
    tl_text_repeat(&printer->text, '-', strlen(line));
    tl_text_format(&printer->text, "\n%s\n", line);
    tl_text_repeat(&printer->text, '-', strlen(line));
    tl_text_put(&printer->text, "\n");
}

static const char *time_text(tl_arena *arena, const tally_gbench_row *row,
                             const tl_shown_row *shown, double time)
{
    if (row->kind == TALLY_GBENCH_BIG_O)
        return tl_arena_format(arena, "%10.2f %-4s ", time, shown->order);
    if (row->is_percentage)
        return tl_arena_format(arena, "%10.*f %-4s ", row->kind == TALLY_GBENCH_RMS ? 0 : 2,
                               100 * time, "%");
    int decimals = (time < 100) + (time < 10) + (time < 1);
    return tl_arena_format(arena, "%10.*f %-4s ", decimals, time, shown->unit);
}

static const char *counter_text(tl_arena *arena, const tally_gbench_row *row,
                                const tally_gbench_counter *counter)
{
    static const char *const larger[] = {"", "k", "M", "G", "T", "P", "E"};
    static const char *const binary[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    static const char *const smaller[] = {"", "m", "u", "n", "p", "f", "a"};
    double value = counter->value;
    if (row->is_percentage)
        return tl_arena_format(arena, "%.2f%%", 100 * value);
    bool is_binary = counter->flags & TALLY_COUNTER_BYTES;
    double base = is_binary ? 1024 : 1000;
    size_t up = 0, down = 0;
    for (; isfinite(value) && fabs(value) >= base && up + 1 < TL_COUNT(larger); up++)
        value /= base;
    /* A fraction that reads well as it is, such as a ratio, takes no prefix. */
    for (; value != 0 && fabs(value) < (down ? 1 : 0.01) && down + 1 < TL_COUNT(smaller); down++)
        value *= 1000;
    const char *rate = counter->flags & TALLY_COUNTER_INVERSE ? "s" : "/s";
    return tl_arena_format(arena, "%g%s%s%s", value, (is_binary ? binary : larger)[up],
                           smaller[down], counter->flags & TALLY_COUNTER_PER_SECOND ? rate : "");
}

static void put_figures(tl_printer *printer, const tally_gbench_style *style,
                        const tally_gbench_row *row, const tl_shown_row *shown)
{
    tl_arena *arena = &printer->scratch;
    tl_printer_put(printer, TL_YELLOW, time_text(arena, row, shown, shown->real_time));
    tl_printer_put(printer, TL_YELLOW, time_text(arena, row, shown, shown->cpu_time));
    if (row->iterations)
        tl_text_format(&printer->text, "%10lld", (long long)row->iterations);
    for (size_t i = 0; i < row->counter_count; i++) {
        const char *name = tl_printer_visible(printer, row->counters[i].name);
        const char *value = counter_text(arena, row, &row->counters[i]);
        if (style->tabular)
            tl_text_format(&printer->text, " %*s", counter_width(name), value);
        else
            tl_text_format(&printer->text, " %s=%s", name, value);
    }
    if (*row->label)
        tl_text_format(&printer->text, " %s", tl_printer_visible(printer, row->label));
}

static void put_line(tl_printer *printer, const tally_gbench_style *style,
                     const tally_gbench_row *row)
{
    tl_shown_row shown = tl_row_show(row, &printer->scratch);
    const char *name = tl_printer_visible(printer, shown.name);
    tl_printer_put(printer, TL_GREEN,
                   tl_arena_format(&printer->scratch, "%-*s ", (int)style->name_width, name));
    bool failed = row->outcome == TALLY_GBENCH_FAILED;
    if (row->outcome == TALLY_GBENCH_RAN)
        put_figures(printer, style, row, &shown);
    else
        tl_printer_put(printer, failed ? TL_RED : TL_PLAIN,
                       tl_arena_format(&printer->scratch, "%s: '%s'",
                                       failed ? "ERROR OCCURRED" : "SKIPPED",
                                       tl_printer_visible(printer, row->message)));
    tl_text_put(&printer->text, "\n");
}

static bool have_same_counters(const tally_gbench_row *a, const tally_gbench_row *b)
{
    bool same = a->counter_count == b->counter_count;
    for (size_t i = 0; same && i < a->counter_count; i++)
        same = strcmp(a->counters[i].name, b->counters[i].name) == 0;
    return same;
}

void tl_console_rows(tl_printer *printer, const tally_gbench_style *style, int piece,
                     const tally_gbench_row *rows, size_t count)
{
    printer->colour = style->colour;
    for (size_t i = 0; i < count; i++) {
        bool starts_table = !i || (style->tabular && !have_same_counters(&rows[i - 1], &rows[i]));
        if (starts_table && piece != TALLY_GBENCH_PRINT_LINE)
            put_headings(printer, style, &rows[i]);
        if (piece != TALLY_GBENCH_PRINT_HEADINGS)
            put_line(printer, style, &rows[i]);
    }
}
