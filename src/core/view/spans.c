/* The sections of spans: the program's, each thread's and each benchmark's. */
#include "core/run/merge/spans.h"
#include "core/view/pattern.h"
#include "core/view/text.h"
#include <math.h>
#include <string.h>

enum { USUAL_LIMIT = 100 };

/* The spans that match and those under them, as a tree of their own. */
static tl_run_spans focus_on(tl_arena *arena, const tl_run_spans *spans, const char *patterns)
{
    tl_run_spans kept = {0};
    int64_t *places = tl_arena_alloc(arena, spans->count, sizeof *places);
    for (size_t i = 0; places && !arena->failed && i < spans->count; i++) {
        tl_run_span span = spans->items[i];
        span.parent = span.parent < 0 ? -1 : places[span.parent];
        bool wanted = span.parent >= 0 ? !tl_patterns_reject(patterns, span.name)
                                       : tl_patterns_admit(patterns, span.name);
        places[i] = wanted ? (int64_t)kept.count : -1;
        if (wanted)
            TL_APPEND(arena, &kept, span);
    }
    return kept;
}

static const char *calls_column(const tl_run *run)
{
    return tl_unless_taken(run, "calls", "span-calls");
}

static void add_metric(tl_section *section, const tl_run_span *span, const tl_span_metric *metric)
{
    tl_column_type type = metric->peak || metric->numerator ? TL_LEVEL : TL_RUNNING_TOTAL;
    tl_section_entry *entry = tl_row_set(
        section, metric->name, tl_run_unit(section->run, metric->name), type, metric->total);
    tl_entry_set(entry, TL_STAT_SELF, metric->self);
    tl_entry_set_spread(entry, &metric->spread, (double[]){metric->p50, metric->p90, metric->p99},
                        &metric->histogram);
    entry->note = metric->missing;
    if (metric->uncounted > 0)
        entry->note = tl_arena_format(section->arena, "measured in only %s of the %s calls",
                                      tl_in_full(span->calls - metric->uncounted, "count").text,
                                      tl_in_full(span->calls, "count").text);
    if (span->estimated || metric->coverage < 1)
        entry->estimated = TL_BIT(TL_STAT_VALUE) | TL_BIT(TL_STAT_SELF);
}

static void add_span(tl_section *section, const tl_run_span *span)
{
    tl_arena *arena = section->arena;
    tl_section_row *row = tl_row_add(section, span->name, span);
    row->parent = span->parent;
    if (span->unfinished)
        row->note = tl_arena_format(arena, "%s unfinished",
                                    tl_in_full((double)span->unfinished, "count").text);
    if (span->unfinished || span->recursive)
        row->label = (tl_cell){
            tl_arena_format(arena, "%.900s%s%s", span->name, span->recursive ? " (recursive)" : "",
                            row->note ? tl_arena_format(arena, " (%s)", row->note) : ""),
            row->note ? TL_YELLOW : TL_PLAIN};
    tl_row_set(section, calls_column(section->run), "count", TL_RUNNING_TOTAL, span->calls);
    const tl_span_metric *time = TL_FIND(&span->metrics, TL_METRIC_TIME);
    if (time) /* it leads, however an editor has ordered the file's keys */
        add_metric(section, span, time);
    TL_EACH(metric, &span->metrics)
        if (metric != time)
            add_metric(section, span, metric);
    /* A parent's self is what this span leaves over, so it is no more certain. */
    for (size_t i = 1; span->estimated && span->parent >= 0 && i < section->columns.count; i++)
        section->columns.items[i].entries[span->parent].estimated |= TL_BIT(TL_STAT_SELF);
}

static const char *leading_metric(const tl_view *view)
{
    return view->metric ? view->metric : TL_METRIC_TIME;
}

static tl_section *add_spans(tl_report *report, const tl_section_kind *kind, const char *within,
                             const tl_run_spans *all)
{
    const tl_view *view = report->view;
    tl_run_spans spans = view->focus ? focus_on(report->arena, all, view->focus) : *all;
    spans = view->flat ? tl_spans_by_name(report->arena, &spans) : spans;
    tl_section *section = tl_section_add(report, kind, spans.count);
    section->within = within;
    for (size_t i = 0; i < spans.count && !report->arena->failed; i++)
        add_span(section, &spans.items[i]);
    TL_EACH(column, &section->columns) {
        column->whole = 0;
        TL_EACH(span, all) {
            double total = span->parent < 0 ? tl_span_total(span, column->metric) : 0;
            column->whole += isnan(total) ? 0 : total;
        }
    }
    tl_order order = tl_view_order(view);
    tl_section_rank(section,
                    order.key == TL_BY_CALLS ? calls_column(report->run) : leading_metric(view),
                    order);
    return section;
}

static tl_listing list_spans(const tl_section *section)
{
    return tl_section_list(section, section->view->limit ? section->view->limit : USUAL_LIMIT);
}

static void put_left_out(tl_printer *printer, const tl_section *section, const tl_listing *listing)
{
    if (listing->count < section->count)
        tl_printer_line(printer, TL_DIM, 0, "%s more; --limit shows them.",
                        tl_in_full((double)(section->count - listing->count), "count").text);
    if (!section->count && section->view->focus)
        tl_printer_line(printer, TL_YELLOW, 0, "No span matches '%s'; * stands for any text.",
                        section->view->focus);
}

/* The columns that every table of spans starts with. */
static tl_layout_columns first_columns(const tl_section *section, const char *heading,
                                       const char *metric)
{
    tl_arena *arena = section->arena;
    tl_layout_columns columns = {0};
    TL_APPEND(arena, &columns, {"calls", calls_column(section->run), TL_IN_FULL | TL_OR_MISSING});
    TL_APPEND(arena, &columns, {heading, metric, TL_OR_MISSING});
    TL_APPEND(arena, &columns, {"share", metric, TL_AS_SHARE | TL_UNMARKED});
    TL_APPEND(arena, &columns, {"self", metric, TL_STAT_SELF | TL_OR_MISSING});
    return columns;
}

static void put_metric(tl_printer *printer, const tl_section *section, const tl_listing *listing,
                       const char *metric)
{
    tl_arena *arena = section->arena;
    double shares[TL_MOST_PERCENTILES];
    size_t count = tl_view_percentiles(section->view, shares);
    tl_layout_columns columns = first_columns(section, "total", metric);
    TL_APPEND(arena, &columns, {"mean", metric, TL_STAT_MEAN | TL_OR_MISSING});
    if (section->view->spread) {
        TL_APPEND(arena, &columns, {"stddev", metric, TL_STAT_STDDEV | TL_OR_MISSING});
        TL_APPEND(arena, &columns, {"min", metric, TL_STAT_MIN | TL_OR_MISSING});
    }
    for (unsigned i = 0; i < count; i++)
        TL_APPEND(arena, &columns,
                  {tl_arena_format(arena, "p%.8g", shares[i] * 100), metric,
                   (TL_VIEW_PERCENTILE + i) | TL_OR_MISSING});
    TL_APPEND(arena, &columns, {"max", metric, TL_STAT_MAX | TL_OR_MISSING});
    TL_PUSH(arena, &columns);
    tl_printer_gap(printer);
    tl_text_rows(printer, section, &(tl_layout){metric, .columns = columns.items}, listing);
}

/* Most spans never wait, so these tables have only those that did, and their ancestors. */
static void put_waits(tl_printer *printer, const tl_section *section, const tl_listing *listing,
                      const char *metric)
{
    tl_listing waited = {0};
    TL_EACH(listed, listing)
        if (tl_entry_get(tl_entry_of(section, metric, listed->row), TL_STAT_VALUE) > 0)
            TL_APPEND(section->arena, &waited, *listed);
    if (waited.count)
        put_metric(printer, section, &waited, metric);
}

static void put_calls(tl_printer *printer, const tl_section *section, const tl_section_row *row)
{
    const tl_run_span *span = row->source;
    if (!span->slowest.count && !span->latest.count)
        return;
    tl_printer_gap(printer);
    tl_printer_line(printer, TL_BOLD, 0, "%s%s%s", row->name, row->parent < 0 ? "" : ", in ",
                    row->parent < 0 ? "" : section->rows[row->parent].name);
    tl_text_calls(printer, section->run, "slowest", &span->slowest);
    if (span->calls > TL_KEPT_CALLS)
        tl_text_calls(printer, section->run, "latest", &span->latest);
}

/* Each metric's table has the same rows, so that the eye can move between them. */
static void put_spans(tl_printer *printer, const tl_section *section)
{
    const tl_view *view = section->view;
    tl_listing listing = list_spans(section);
    size_t drawn = 0;
    for (size_t i = 1; !view->metric && i < section->columns.count; i++) {
        const tl_metric_column *column = &section->columns.items[i];
        const tl_run_metric *metric = TL_FIND(&section->run->metrics, column->metric);
        if (!tl_is_wait_metric(column->metric) && (column->known || !metric || !metric->missing)) {
            put_metric(printer, section, &listing, column->metric);
            drawn++;
        }
    }
    if (!drawn)
        put_metric(printer, section, &listing, leading_metric(view));
    for (tl_wait_kind kind = 0; !view->metric && kind < TL_WAIT_KINDS; kind++)
        put_waits(printer, section, &listing, tl_wait_metric(kind));
    put_left_out(printer, section, &listing);
    for (size_t i = 0; view->calls && i < listing.count; i++)
        put_calls(printer, section, &section->rows[listing.items[i].row]);
}

static void put_thread_spans(tl_printer *printer, const tl_section *section)
{
    const tl_run_thread *thread = section->source;
    tl_printer_gap(printer);
    if (thread->pooled)
        tl_printer_line(printer, TL_BOLD, 0, "%s more threads, ended",
                        tl_in_full((double)thread->pooled, "count").text);
    else
        tl_printer_line(printer, TL_BOLD, 0, "Thread %llu%s%s%s", (unsigned long long)thread->id,
                        thread->name ? ", " : "", thread->name ? thread->name : "",
                        thread->ended ? ", ended" : "");
    put_spans(printer, section);
}

/* Costs per step have no spread, so one table has room for every metric. */
static void put_step_spans(tl_printer *printer, const tl_section *section)
{
    const char *only = section->view->metric;
    tl_listing listing = list_spans(section);
    tl_layout_columns columns = first_columns(section, "time", TL_METRIC_TIME);
    for (size_t i = 1; i < section->columns.count; i++) {
        const char *metric = section->columns.items[i].metric;
        if (section->columns.items[i].known & TL_BIT(TL_STAT_VALUE) &&
            strcmp(metric, TL_METRIC_TIME) != 0 && (!only || strcmp(metric, only) == 0))
            TL_APPEND(section->arena, &columns,
                      {tl_run_traits(section->run, metric).label, metric, TL_OR_MISSING});
    }
    TL_PUSH(section->arena, &columns);
    const char *heading = tl_joined(section->arena, section->within, ", ", "per step");
    tl_printer_gap(printer);
    tl_text_rows(printer, section, &(tl_layout){heading, .columns = columns.items}, &listing);
    put_left_out(printer, section, &listing);
}

void tl_report_add_spans(tl_report *report)
{
    static const tl_section_kind whole = {"span", "Spans", "span", TL_HAS_SERIES, put_spans},
                                 per_step = {"step-span", "Spans per step", "span", 0,
                                             put_step_spans},
                                 by_thread = {"thread-span", "Spans by thread", "span", 0,
                                              put_thread_spans};
    const tl_run_profile *profile = &report->run->profile;
    bool threads_only = report->view->threads && profile->threads.count;
    TL_EACH(benchmark, &report->run->benchmarks)
        if (benchmark->profile.spans.count)
            add_spans(report, &per_step, benchmark->name, &benchmark->profile.spans);
    if (profile->spans.count && !threads_only)
        add_spans(report, &whole, NULL, &profile->spans);
    TL_EACH(thread, &profile->threads) {
        /* A run does not repeat the spans of its only thread. */
        const tl_run_spans *spans =
            threads_only && profile->threads.count == 1 ? &profile->spans : &thread->spans;
        if (spans->count && (threads_only || report->has_everything))
            add_spans(report, &by_thread, tl_thread_title(report->arena, thread), spans)->source =
                thread;
    }
}
