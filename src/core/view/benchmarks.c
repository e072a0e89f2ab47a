/* The sections of benchmarks and of their single steps. */
#include "core/base/index.h"
#include "core/view/text.h"
#include <math.h>
#include <string.h>

#define GOOD_FIT 0.25      /* beyond this, a fitted growth is only the nearest of some poor fits */
#define WIDE_INTERVAL 0.05 /* of a time */
#define NS_IN_A_PICOSECOND 0.001

enum { WIDEST_LABEL_COLUMN = 32 }; /* a longer label goes under its row */

/* Time has columns of its own. A detail gives way if the table may need room for rare counts. */
static bool has_column(const tl_section *section, const tl_run_metric *metric)
{
    tl_traits traits = tl_metric_traits(metric->name, metric);
    TL_EACH(other, &section->run->metrics)
        if (traits.detail && (!section->view->code || traits.simulated) &&
            tl_metric_traits(other->name, other).usually_zero)
            return false;
    bool any = false;
    for (size_t row = 0; row < section->count && !any; row++) {
        double value = tl_entry_get(tl_entry_of(section, metric->name, row), TL_STAT_VALUE);
        any = !isnan(value) && (!traits.usually_zero || value != 0);
    }
    return any && strcmp(metric->name, TL_METRIC_TIME) != 0;
}

static const char *speed_column(const tl_run *run)
{
    return tl_unless_taken(run, "speed", "bytes-per-second");
}

static const char *items_column(const tl_run *run)
{
    return tl_unless_taken(run, "items", "items-per-second");
}

static const char *label_column(const tl_run *run)
{
    return tl_unless_taken(run, "label", "benchmark-label");
}

static bool is_from_simulator(const tl_run_metric *metric)
{
    return metric->simulated || tl_metric_traits(metric->name, metric).source == TL_FROM_SIMULATOR;
}

static void add_metric_columns(const tl_section *section, bool simulated,
                               tl_layout_columns *columns)
{
    TL_EACH(metric, &section->run->metrics)
        if (is_from_simulator(metric) == simulated && has_column(section, metric))
            TL_APPEND(section->arena, columns,
                      {tl_metric_traits(metric->name, metric).label, metric->name,
                       tl_metric_is_counter(metric) ? 0 : TL_OR_MISSING});
}

/* Simulated figures have a table of their own, so that nobody takes them for measurements. */
static void put_benchmarks(tl_printer *printer, const tl_section *section)
{
    const tl_run *run = section->run;
    tl_arena *arena = section->arena;
    tl_layout_columns measured = {0}, simulated = {0};
    TL_APPEND(arena, &measured,
              {"time", "time", tl_column_of(section, "time") ? TL_OR_MISSING : 0});
    TL_APPEND(arena, &measured, {"95%", "time.error", 0});
    TL_APPEND(arena, &measured, {"best", "time.best", TL_FAINT});
    TL_APPEND(arena, &measured, {"speed", speed_column(run), 0});
    TL_APPEND(arena, &measured, {"items", items_column(run), 0});
    add_metric_columns(section, false, &measured);
    TL_APPEND(arena, &measured, {"label", label_column(run), TL_WORDS});
    TL_PUSH(arena, &measured);
    tl_printer_gap(printer);
    tl_text_section(printer, section, &(tl_layout){"per step", .columns = measured.items});
    add_metric_columns(section, true, &simulated);
    if (!simulated.count)
        return;
    TL_PUSH(arena, &simulated);
    tl_printer_gap(printer);
    tl_text_section(printer, section,
                    &(tl_layout){"simulated, per step", simulated.items, .omits_remarks = true});
}

static void add_figure(tl_section *section, const tl_figure *figure)
{
    const tl_run_metric *metric = TL_FIND(&section->run->metrics, figure->name);
    tl_section_entry *entry = tl_row_set(
        section, figure->name, tl_run_unit(section->run, figure->name), TL_LEVEL, figure->value);
    if (!tl_figure_is(figure, TL_REPEATABLE)) {
        tl_entry_set(entry, TL_STAT_LOW, figure->low);
        tl_entry_set(entry, TL_STAT_HIGH, figure->high);
    }
    if (tl_figure_is(figure, TL_UNSTEADY) || tl_figure_is(figure, TL_SCALED)) {
        entry->estimated = TL_BIT(TL_STAT_VALUE);
        entry->ink = TL_YELLOW;
    }
    entry->note = !figure->why && metric ? metric->missing : figure->why;
    if (tl_figure_is(figure, TL_SCALED) && !isnan(figure->value))
        tl_row_add_remark(section, TL_YELLOW,
                          tl_arena_format(section->arena, "%s is an estimate, with %s coverage",
                                          figure->name, tl_percent(figure->coverage).text));
}

static void add_time(tl_section *section, const tl_figure *time)
{
    double error = TL_MAX(time->high - time->value, time->value - time->low) / time->value;
    add_figure(section, time);
    tl_row_set(section, "time.best", "ns", TL_UNEXPORTED, time->best);
    if (time->value > 0 && !isnan(error))
        tl_row_set_text(section, "time.error", error > WIDE_INTERVAL ? TL_YELLOW : TL_DIM,
                        tl_arena_format(section->arena, "±%s", tl_percent(error).text));
}

/* Figures that are missing or unsteady for one reason share a remark. */
static void explain_figures(tl_section *section, const tl_run_benchmark *benchmark)
{
    const char *said = "";
    TL_EACH(figure, &benchmark->per_step) {
        const tl_run_metric *metric = TL_FIND(&section->run->metrics, figure->name);
        const char *unit = tl_run_unit(section->run, figure->name), *state = "missing:";
        if (!figure->why || (metric && metric->missing) || strcmp(figure->why, said) == 0)
            continue;
        said = figure->why;
        if (tl_figure_is(figure, TL_UNSTEADY))
            state = tl_arena_format(section->arena, "unsteady (%s to %s), perhaps because",
                                    tl_in_full(figure->low, unit).text,
                                    tl_in_full(figure->high, unit).text);
        tl_row_add_remark(
            section, TL_YELLOW,
            tl_arena_format(section->arena, "%s is %s %s", figure->name, state, said));
    }
}

static void add_label(tl_section *section, tl_section_row *row, const char *label)
{
    row->detail = label;
    if (strlen(label) <= WIDEST_LABEL_COLUMN)
        tl_row_set_text(section, label_column(section->run), TL_DIM, label);
    else
        tl_row_add_remark(section, TL_DIM, label);
}

static void add_benchmark(tl_section *section, const tl_run_benchmark *benchmark)
{
    tl_section_row *row = tl_row_add(section, benchmark->name, benchmark);
    const tl_figure *time = TL_FIND(&benchmark->per_step, TL_METRIC_TIME);
    if (time)
        add_time(section, time);
    TL_EACH(figure, &benchmark->per_step)
        if (figure != time)
            add_figure(section, figure);
    tl_row_set_known(section, speed_column(section->run), "bytes/s", TL_LEVEL,
                     benchmark->bytes_per_second);
    tl_row_set_known(section, items_column(section->run), "count/s", TL_LEVEL,
                     benchmark->items_per_second);
    if (benchmark->label)
        add_label(section, row, benchmark->label);
    if (benchmark->manual_time && time && !isnan(time->value))
        tl_row_add_remark(section, TL_DIM, "the time is the one that the benchmark reports");
    const char *trouble = benchmark->error ? benchmark->error : benchmark->skipped;
    if (trouble) {
        row->failed = benchmark->error != NULL;
        row->outcome = row->failed ? (tl_cell){"FAILED", TL_RED} : (tl_cell){"skipped", TL_DIM};
        row->note = tl_joined(section->arena, row->failed ? "failed" : "skipped", ": ", trouble);
        tl_row_add_remark(section, row->outcome.ink, trouble);
        return;
    }
    explain_figures(section, benchmark);
    TL_EACH(warning, &benchmark->warnings) {
        row->note = tl_joined(section->arena, row->note, "; ", *warning);
        tl_row_add_remark(section, TL_YELLOW, tl_joined(section->arena, "warning", ": ", *warning));
    }
}

static void put_latencies_and_growth(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {
        {"p50", "time", TL_STAT_P50 | TL_OR_MISSING}, {"p90", "time", TL_STAT_P90 | TL_OR_MISSING},
        {"p99", "time", TL_STAT_P99 | TL_OR_MISSING}, {"max", "time", TL_STAT_MAX | TL_OR_MISSING},
        {"steps timed", "steps", TL_FAINT},           {0}};
    tl_printer_gap(printer);
    tl_text_section(printer, section, &(tl_layout){"single steps", columns, .is_whole = true});
    tl_printer_gap(printer);
    TL_EACH(growth, &section->run->growth)
        tl_printer_line(
            printer, TL_PLAIN, 0, "%s: %s %s %s (factor %s, fit within %s)", growth->name,
            growth->metric,
            growth->error <= GOOD_FIT ? "grows as" : "fits no curve well; nearest is",
            growth->order,
            tl_scaled(growth->coefficient, tl_run_unit(section->run, growth->metric)).text,
            tl_percent(growth->error).text);
}

static void add_latency(tl_section *section, const char *name, const tl_latency *latency)
{
    tl_row_add(section, name, latency);
    tl_row_set(section, "steps", "count", TL_LEVEL, latency->count ? (double)latency->count : NAN);
    tl_section_entry *entry = tl_row_set(section, "time", "ns", TL_LEVEL, NAN);
    tl_entry_set_spread(entry, &(tl_spread){0},
                        (double[]){latency->p50, latency->p90, latency->p99}, &latency->histogram);
    tl_entry_set(entry, TL_STAT_MAX, latency->max);
    TL_EACH(column, &section->columns)
        column->bucket_unit = NS_IN_A_PICOSECOND;
}

static void put_scaling(tl_printer *printer, const tl_section *section)
{
    static const tl_layout_column columns[] = {{"threads", "threads", 0},
                                               {"steps", "steps-per-second", 0},
                                               {"speed-up", "speed-up", 0},
                                               {"efficiency", "efficiency", 0},
                                               {0}};
    tl_printer_gap(printer);
    tl_text_section(printer, section, &(tl_layout){"scaling", .columns = columns});
}

/* Benchmarks that differ only in their threads. */
typedef TL_LIST(const tl_run_benchmark *) thread_series;

/* The speed-up is over the fewest threads, and efficiency is its share of a linear one. */
static void add_scaling(tl_section *section, const thread_series *series)
{
    const tl_run_benchmark *base = series->items[0];
    TL_EACH(member, series)
        base = (*member)->threads < base->threads ? *member : base;
    TL_EACH(member, series) {
        double time = tl_benchmark_value(*member, TL_METRIC_TIME),
               threads = (double)(*member)->threads;
        double speed_up = tl_benchmark_value(base, TL_METRIC_TIME) / time;
        tl_row_add(section, (*member)->name, *member);
        tl_row_set(section, "threads", "count", TL_LEVEL, threads);
        tl_row_set(section, "steps-per-second", "count/s", TL_LEVEL, 1e9 / time);
        tl_row_set(section, "speed-up", "ratio", TL_LEVEL, speed_up);
        tl_row_set(section, "efficiency", "share", TL_LEVEL,
                   speed_up * (double)base->threads / threads);
    }
}

static void add_scaling_section(tl_report *report)
{
    static const tl_section_kind kind = {"scaling", "Scaling with threads", "benchmark",
                                         TL_NEVER_CUT, put_scaling};
    tl_index names = {.arena = report->arena};
    TL_LIST(thread_series) all = {0};
    TL_EACH(benchmark, &report->run->benchmarks) {
        const char *last_part = strrchr(benchmark->name, '/');
        if (!benchmark->threads || !last_part ||
            !(tl_benchmark_value(benchmark, TL_METRIC_TIME) > 0))
            continue;
        const char *stem = tl_arena_format(report->arena, "%.*s",
                                           (int)(last_part - benchmark->name), benchmark->name);
        thread_series *series = TL_INDEXED(&names, &all, stem, 0);
        if (series)
            TL_APPEND(report->arena, series, benchmark);
    }
    tl_section *section =
        tl_section_add(report, &kind, all.count ? report->run->benchmarks.count : 0);
    TL_EACH(series, &all)
        if (series->count > 1)
            add_scaling(section, series);
}

void tl_report_add_benchmarks(tl_report *report)
{
    static const tl_section_kind benchmarks = {"benchmark", "Benchmarks", "benchmark",
                                               TL_HAS_SERIES | TL_NEVER_CUT, put_benchmarks};
    static const tl_section_kind latencies = {"latency", "Single steps", "benchmark", TL_HAS_SERIES,
                                              put_latencies_and_growth};
    const tl_run *run = report->run;
    if (!run->benchmarks.count)
        return;
    tl_section *section = tl_section_add(report, &benchmarks, run->benchmarks.count);
    section->note = "Figures are per step.";
    TL_EACH(benchmark, &run->benchmarks)
        add_benchmark(section, benchmark);
    add_scaling_section(report);
    section = tl_section_add(report, &latencies, run->benchmarks.count);
    TL_EACH(benchmark, &run->benchmarks)
        if (benchmark->latency)
            add_latency(section, benchmark->name, benchmark->latency);
}
