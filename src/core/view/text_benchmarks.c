/* The table of benchmarks. */
#include "core/view/table.h"
#include "core/view/text.h"
#include "core/view/units.h"
#include <math.h>
#include <string.h>

/* Beyond this, a fitted growth is only the nearest of some poor fits. */
#define GOOD_FIT 0.25

/* Time has columns of its own. The translator's side counts appear only when they have news. */
static bool has_column(const tl_run *run, const tl_run_metric *metric, const tl_view *view)
{
    if (!view->code && strcmp(metric->name, "exact-branches") == 0 &&
        TL_FIND(&run->metrics, "syscalls"))
        return false;
    bool zero_is_news =
        strcmp(metric->name, "rep-iterations") != 0 && strcmp(metric->name, "syscalls") != 0;
    bool any = false;
    TL_EACH(benchmark, &run->benchmarks) {
        double value = tl_benchmark_value(benchmark, metric->name);
        any |= !isnan(value) && (zero_is_news || value != 0);
    }
    return any && strcmp(metric->name, "time") != 0;
}

static void put_time(tl_table *table, const tl_run_benchmark *benchmark)
{
    const tl_figure *time = TL_FIND(&benchmark->per_step, "time");
    double doubt = NAN;
    if (time && time->value > 0)
        doubt = TL_MAX(time->high - time->value, time->value - time->low) / time->value;
    tl_table_cell(table, TL_PLAIN, time ? tl_scaled(time->value, "ns").text : "");
    tl_table_format(table, doubt > 0.05 ? TL_YELLOW : TL_DIM, "%s%s", isnan(doubt) ? "" : "±",
                    isnan(doubt) ? "" : tl_percent(doubt).text);
    tl_table_cell(table, TL_DIM,
                  time && !isnan(time->best) ? tl_scaled(time->best, "ns").text : "");
}

static void put_rate(tl_table *table, double rate, const char *unit)
{
    if (isnan(rate))
        tl_table_cell(table, TL_PLAIN, "");
    else
        tl_table_format(table, TL_PLAIN, "%s/s", tl_scaled(rate, unit).text);
}

static void put_figure(tl_table *table, const tl_run_benchmark *benchmark,
                       const tl_run_metric *metric)
{
    const tl_figure *figure = TL_FIND(&benchmark->per_step, metric->name);
    const char *unit = metric->unit ? metric->unit : "count";
    tl_arena *scratch = &table->page->scratch;
    if (!figure || isnan(figure->value)) {
        tl_table_cell(table, TL_DIM, "n/a");
        return;
    }
    bool unsteady = tl_figure_is(figure, TL_UNSTEADY), scaled = tl_figure_is(figure, TL_SCALED);
    tl_table_format(table, unsteady || scaled ? TL_YELLOW : TL_PLAIN, "%s%s",
                    unsteady || scaled ? "~" : "", tl_scaled(figure->value, unit).text);
    if (scaled)
        tl_table_note(table, TL_YELLOW,
                      tl_arena_format(scratch, "%s is an estimate, with %s coverage", metric->name,
                                      tl_percent(figure->coverage).text));
}

/* Figures that are missing or unsteady for one reason share a note. */
static void explain_figures(tl_table *table, const tl_run *run, const tl_run_benchmark *benchmark)
{
    const char *said = "";
    TL_EACH(figure, &benchmark->per_step) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, figure->name);
        const char *unit = tl_run_unit(run, figure->name);
        if (!figure->why || (metric && metric->missing) || strcmp(figure->why, said) == 0)
            continue;
        said = figure->why;
        const char *state = "missing";
        if (tl_figure_is(figure, TL_UNSTEADY))
            state = tl_arena_format(&table->page->scratch, "unsteady (%s to %s)",
                                    tl_in_full(figure->low, unit).text,
                                    tl_in_full(figure->high, unit).text);
        tl_table_note(table, TL_YELLOW,
                      tl_arena_format(&table->page->scratch, "%s is %s%s %s", figure->name, state,
                                      tl_figure_is(figure, TL_UNSTEADY) ? ", perhaps because" : ":",
                                      figure->why));
    }
}

static void put_latencies(tl_page *page, const tl_run *run)
{
    static const char *const headings[] = {"p50", "p90", "p99", "max", "steps timed"};
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "single steps");
    for (size_t i = 0; i < TL_COUNT(headings); i++)
        tl_table_column(&table, TL_RIGHT, headings[i]);
    TL_EACH(benchmark, &run->benchmarks) {
        const tl_latency *latency = benchmark->latency;
        if (!latency)
            continue;
        const double times[] = {latency->p50, latency->p90, latency->p99, latency->max};
        tl_table_row(&table);
        tl_table_cell(&table, TL_PLAIN, benchmark->name);
        for (size_t i = 0; i < TL_COUNT(times); i++)
            tl_table_cell(&table, TL_PLAIN, tl_scaled(times[i], "ns").text);
        tl_table_cell(&table, TL_DIM, tl_scaled((double)latency->count, "count").text);
    }
    tl_page_gap(page);
    tl_table_draw(&table);
}

static void put_row(tl_table *table, const tl_run *run, const tl_run_benchmark *benchmark,
                    const bool *shown)
{
    tl_arena *scratch = &table->page->scratch;
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, benchmark->name);
    if (benchmark->error || benchmark->skipped) {
        tl_ink ink = benchmark->error ? TL_RED : TL_DIM;
        tl_table_cell(table, ink, benchmark->error ? "FAILED" : "skipped");
        tl_table_note(table, ink, benchmark->error ? benchmark->error : benchmark->skipped);
        return;
    }
    put_time(table, benchmark);
    put_rate(table, benchmark->bytes_per_second, "bytes");
    put_rate(table, benchmark->items_per_second, "rate");
    TL_EACH(metric, &run->metrics)
        if (shown[metric - run->metrics.items])
            put_figure(table, benchmark, metric);
    explain_figures(table, run, benchmark);
    TL_EACH(warning, &benchmark->warnings)
        tl_table_note(table, TL_YELLOW, tl_arena_format(scratch, "warning: %s", *warning));
}

static void put_growth(tl_page *page, const tl_run *run)
{
    tl_page_gap(page);
    TL_EACH(growth, &run->growth) {
        const char *verb =
            growth->error <= GOOD_FIT ? "grows as" : "fits no curve well; nearest is";
        tl_page_line(page, TL_PLAIN, 0, "%s: %s %s %s (factor %s, fit within %s)", growth->name,
                     growth->metric, verb, growth->order,
                     tl_scaled(growth->coefficient, tl_run_unit(run, growth->metric)).text,
                     tl_percent(growth->error).text);
    }
}

void tl_text_benchmarks(tl_page *page, const tl_run *run, const tl_view *view)
{
    static const char *const before[] = {"time", "95%", "best", "speed", "items"};
    bool *shown = tl_arena_alloc(&page->scratch, run->metrics.count, sizeof *shown);
    if (!shown || !run->benchmarks.count)
        return;
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "per step");
    for (size_t i = 0; i < TL_COUNT(before); i++)
        tl_table_column(&table, TL_RIGHT, before[i]);
    TL_EACH(metric, &run->metrics) {
        shown[metric - run->metrics.items] = has_column(run, metric, view);
        if (shown[metric - run->metrics.items])
            tl_table_column(&table, TL_RIGHT, tl_metric_heading(metric->name));
    }
    TL_EACH(benchmark, &run->benchmarks)
        put_row(&table, run, benchmark, shown);
    tl_page_gap(page);
    tl_table_draw(&table);
    put_latencies(page, run);
    put_growth(page, run);
}
