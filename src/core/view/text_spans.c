/* Tables of spans. */
#include "core/view/text_spans.h"

#include "core/base/format.h"
#include "core/view/table.h"
#include "core/view/units.h"
#include <math.h>
#include <string.h>

enum { DEEPEST_INDENT = 16 };

static void put_name(tl_table *table, const tl_span_row *row)
{
    const tl_run_span *span = row->span;
    char depth[32] = "", unfinished[48] = "";
    if (row->depth > DEEPEST_INDENT)
        tl_format(depth, sizeof depth, "[%zu] ", row->depth);
    if (span->unfinished)
        tl_format(unfinished, sizeof unfinished, " (%s unfinished)",
                  tl_in_full((double)span->unfinished, "count").text);
    tl_table_row(table);
    tl_table_format(table, span->unfinished ? TL_YELLOW : TL_PLAIN, "%*s%s%.900s%s%s",
                    2 * (int)TL_MIN(row->depth, DEEPEST_INDENT), "", depth, span->name,
                    span->recursive ? " (recursive)" : "", unfinished);
}

static void put_figure(tl_table *table, double value, const char *unit, bool estimated)
{
    bool known = isfinite(value);
    tl_table_format(table, known ? TL_PLAIN : TL_DIM, "%s%s", estimated && known ? "~" : "",
                    tl_scaled(value, unit).text);
}

static double sum_of_roots(const tl_run_spans *spans, const char *metric)
{
    double sum = 0;
    TL_EACH(span, spans) {
        double total = span->parent < 0 ? tl_span_total(span, metric) : 0;
        sum += isnan(total) ? 0 : total;
    }
    return sum;
}

/* Of its parent; for a root, or in a flat list, of all the roots. */
static void put_share(tl_table *table, const tl_span_row *row, const tl_span_metric *metric,
                      double all)
{
    double whole = row->parent ? tl_span_total(row->parent, metric->name) : all;
    double share = metric->peak || metric->numerator ? NAN : metric->total / whole;
    tl_table_cell(table, TL_PLAIN, isfinite(share) ? tl_percent(share).text : "");
}

static void put_spread(tl_table *table, const tl_span_metric *metric, const tl_view *view,
                       const char *unit)
{
    double shares[TL_MOST_PERCENTILES];
    size_t count = tl_view_percentiles(view, shares);
    put_figure(table, metric->spread.mean, unit, false);
    if (view->spread) {
        put_figure(table, metric->spread.stddev, unit, false);
        put_figure(table, metric->spread.min, unit, false);
    }
    for (size_t i = 0; i < count; i++)
        put_figure(table, tl_span_quantile(metric, shares[i]), unit, false);
    put_figure(table, metric->spread.max, unit, false);
}

static void add_columns(tl_table *table, const tl_view *view, const char *metric)
{
    static const char *const first[] = {"calls", "total", "share", "self", "mean", "stddev", "min"};
    double shares[TL_MOST_PERCENTILES];
    size_t count = tl_view_percentiles(view, shares);
    tl_table_column(table, TL_LEFT, metric);
    for (size_t i = 0; i < TL_COUNT(first) - (view->spread ? 0 : 2); i++)
        tl_table_column(table, TL_RIGHT, first[i]);
    for (size_t i = 0; i < count; i++)
        tl_table_column(table, TL_RIGHT,
                        tl_arena_format(&table->page->scratch, "p%.8g", shares[i] * 100));
    tl_table_column(table, TL_RIGHT, "max");
}

void tl_text_span_table(tl_page *page, const tl_run *run, const tl_span_rows *rows,
                        const tl_view *view, const char *metric)
{
    tl_table table = {.page = page};
    const char *unit = tl_run_unit(run, metric);
    double all = sum_of_roots(&rows->whole, metric);
    add_columns(&table, view, metric);
    TL_EACH(row, &rows->shown) {
        const tl_span_metric *figures = TL_FIND(&row->span->metrics, metric);
        put_name(&table, row);
        tl_table_cell(&table, TL_PLAIN, tl_in_full(row->span->calls, "count").text);
        if (!figures)
            continue;
        bool scaled = figures->coverage < 1;
        put_figure(&table, figures->total, unit, scaled || row->span->estimated);
        put_share(&table, row, figures, all);
        put_figure(&table, figures->self, unit, scaled || row->self_estimated);
        if (figures->spread.count || !isnan(figures->p50))
            put_spread(&table, figures, view, unit);
    }
    tl_page_gap(page);
    tl_table_draw(&table);
}

static bool is_shown_per_step(const tl_span_rows *rows, const tl_view *view, const char *metric)
{
    if (strcmp(metric, "time") == 0 || (view->metric && strcmp(metric, view->metric) != 0))
        return false;
    TL_EACH(row, &rows->shown)
        if (!isnan(tl_span_total(row->span, metric)))
            return true;
    return false;
}

void tl_text_step_table(tl_page *page, const tl_run *run, const tl_span_rows *rows,
                        const tl_view *view, const char *title)
{
    static const char *const first[] = {"calls", "time", "share", "self"};
    tl_table table = {.page = page};
    tl_strings others = {0};
    tl_table_column(&table, TL_LEFT, tl_arena_format(&page->scratch, "%s, per step", title));
    for (size_t i = 0; i < TL_COUNT(first); i++)
        tl_table_column(&table, TL_RIGHT, first[i]);
    TL_EACH(metric, &rows->whole.items[0].metrics) {
        if (is_shown_per_step(rows, view, metric->name)) {
            TL_APPEND(&page->scratch, &others, metric->name);
            tl_table_column(&table, TL_RIGHT, tl_metric_heading(metric->name));
        }
    }
    double all = sum_of_roots(&rows->whole, "time");
    TL_EACH(row, &rows->shown) {
        tl_span_metric time = {.name = "time", .total = tl_span_total(row->span, "time")};
        put_name(&table, row);
        tl_table_cell(&table, TL_PLAIN, tl_in_full(row->span->calls, "count").text);
        put_figure(&table, time.total, "ns", false);
        put_share(&table, row, &time, all);
        put_figure(&table, tl_span_self(row->span, "time"), "ns", false);
        TL_EACH(name, &others) {
            const tl_span_metric *metric = TL_FIND(&row->span->metrics, *name);
            put_figure(&table, metric ? metric->total : NAN, tl_run_unit(run, *name),
                       metric && metric->coverage < 1);
        }
    }
    tl_page_gap(page);
    tl_table_draw(&table);
}
