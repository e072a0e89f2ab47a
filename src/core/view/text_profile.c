/* Spans, and what a reader should know about how they were measured. */
#include "core/run/baseline.h"
#include "core/view/text_flow.h"
#include "core/view/text_spans.h"
#include "core/view/units.h"
#include <string.h>

static void put_left_out(tl_page *page, const tl_span_rows *rows, const tl_view *view)
{
    if (rows->left_out)
        tl_page_line(page, TL_DIM, 0, "%s more; --limit shows them.",
                     tl_in_full((double)rows->left_out, "count").text);
    if (!rows->shown.count && view->focus)
        tl_page_line(page, TL_YELLOW, 0, "No span matches '%s'; * stands for any text.",
                     view->focus);
}

static bool is_shown(const tl_run *run, const tl_view *view, const char *name)
{
    const tl_run_metric *metric = TL_FIND(&run->metrics, name);
    return view->metric ? strcmp(name, view->metric) == 0 : !metric || !metric->missing;
}

static bool is_wait(const char *metric)
{
    return !strcmp(metric, tl_wait_metric(TL_LOCK_WAIT)) ||
           !strcmp(metric, tl_wait_metric(TL_QUEUE_WAIT));
}

/* Most spans never wait, so these tables have only those that did, and their ancestors. */
static void put_waits(tl_page *page, const tl_run *run, tl_span_rows rows, const tl_view *view,
                      const char *metric)
{
    const tl_span_rows all = rows;
    memset(&rows.shown, 0, sizeof rows.shown);
    TL_EACH(row, &all.shown)
        if (tl_span_total(row->span, metric) > 0)
            TL_APPEND(&page->scratch, &rows.shown, *row);
    if (rows.shown.count)
        tl_text_span_table(page, run, &rows, view, metric);
}

/* Every other table has the same rows, so that the eye can move between them. */
static void put_spans(tl_page *page, const tl_run *run, const tl_run_spans *spans,
                      const tl_view *view)
{
    if (!spans->count)
        return;
    const char *key = view->metric ? view->metric : "time";
    tl_span_rows rows = tl_span_rows_choose(&page->scratch, spans, view, key);
    bool drawn = false;
    TL_EACH(metric, &spans->items[0].metrics) {
        if (is_shown(run, view, metric->name) && !is_wait(metric->name)) {
            tl_text_span_table(page, run, &rows, view, metric->name);
            drawn = true;
        }
    }
    if (!drawn)
        tl_text_span_table(page, run, &rows, view, key);
    for (tl_wait_kind kind = 0; !view->metric && kind < TL_WAIT_KINDS; kind++)
        put_waits(page, run, rows, view, tl_wait_metric(kind));
    put_left_out(page, &rows, view);
    if (view->calls)
        tl_text_calls(page, run, &rows);
}

static void put_thread(tl_page *page, const tl_run *run, const tl_run_thread *thread,
                       const tl_view *view)
{
    tl_page_gap(page);
    if (thread->pooled)
        tl_page_line(page, TL_BOLD, 0, "%s more threads, ended",
                     tl_in_full((double)thread->pooled, "count").text);
    else
        tl_page_line(page, TL_BOLD, 0, "Thread %llu%s%s%s", (unsigned long long)thread->id,
                     thread->name ? ", " : "", thread->name ? thread->name : "",
                     thread->ended ? ", ended" : "");
    put_spans(page, run, run->profile.threads.count == 1 ? &run->profile.spans : &thread->spans,
              view);
}

static void put_overhead(tl_page *page, const tl_run *run, const tl_run_profile *profile)
{
    tl_text costs = {0};
    TL_EACH(cost, &profile->span_overhead) {
        bool is_time = strcmp(cost->name, "time") == 0;
        if (cost->value > 0)
            tl_text_format(&costs, "%s%s%s%s", costs.length ? ", " : "",
                           tl_scaled(cost->value, tl_run_unit(run, cost->name)).text,
                           is_time ? "" : " ", is_time ? "" : cost->name);
    }
    if (costs.length)
        tl_page_line(page, TL_DIM, 0, "Measuring a span cost %s, which the figures leave out.",
                     costs.bytes);
    tl_text_free(&costs);
}

static void put_gaps(tl_page *page, const tl_run_spans *spans)
{
    enum { MOST_REASONS = 8 };
    tl_strings said = {0};
    bool scaled = false;
    TL_EACH(span, spans) {
        TL_EACH(metric, &span->metrics) {
            scaled |= metric->coverage < 1 && !metric->missing;
            const char **again = metric->missing ? TL_FIND(&said, metric->missing) : NULL;
            if (!metric->missing || again || said.count == MOST_REASONS)
                continue;
            TL_APPEND(&page->scratch, &said, metric->missing);
            tl_page_line(page, TL_DIM, 0, "n/a, as for %s of %.200s: %s.", metric->name, span->name,
                         metric->missing);
        }
    }
    if (scaled)
        tl_page_line(page, TL_DIM, 0, "~ marks a figure that was counted only part of the time.");
}

static void put_method(tl_page *page, const tl_run *run, const tl_view *view)
{
    const tl_run_profile *profile = &run->profile;
    uint64_t threads = 0;
    TL_EACH(thread, &profile->threads)
        threads += thread->pooled ? thread->pooled : thread->spans.count != 0;
    if (threads > 1 && !view->threads)
        tl_page_line(page, TL_DIM, 0, "%s threads are added together; --threads shows each.",
                     tl_in_full((double)threads, "count").text);
    if (profile->span_sample)
        tl_page_line(page, TL_DIM, 0,
                     "Sampled 1 in %llu: ~ marks estimates, whose mean, percentiles and max are "
                     "those of the sample. Calls are exact.",
                     (unsigned long long)profile->span_sample);
    put_gaps(page, &profile->spans);
    put_overhead(page, run, profile);
}

static void put_baseline(tl_page *page, const tl_baseline *baseline)
{
    tl_text probes = {0};
    TL_EACH(probe, baseline)
        tl_text_format(&probes, "%s%s %s ± %s", probes.length ? ", " : "", probe->name,
                       tl_scaled(probe->spread.mean, "ns").text,
                       tl_percent(probe->spread.stddev / probe->spread.mean).text);
    if (probes.length)
        tl_page_line(page, TL_DIM, 0, "CPU baseline: %s (%llu reading%s).", probes.bytes,
                     (unsigned long long)baseline->items[0].spread.count,
                     baseline->items[0].spread.count == 1 ? "" : "s");
    tl_text_free(&probes);
}

static void put_benchmarks(tl_page *page, const tl_run *run, const tl_view *view)
{
    TL_EACH(benchmark, &run->benchmarks) {
        const tl_run_spans *spans = &benchmark->profile.spans;
        if (!spans->count)
            continue;
        tl_span_rows rows =
            tl_span_rows_choose(&page->scratch, spans, view, view->metric ? view->metric : "time");
        tl_text_step_table(page, run, &rows, view, benchmark->name);
        put_left_out(page, &rows, view);
    }
}

void tl_text_profile(tl_page *page, const tl_run *run, const tl_view *view)
{
    const tl_run_profile *profile = &run->profile;
    put_benchmarks(page, run, view);
    if (view->threads && profile->threads.count) {
        TL_EACH(thread, &profile->threads)
            if (thread->spans.count || (profile->threads.count == 1 && profile->spans.count))
                put_thread(page, run, thread, view);
    } else {
        put_spans(page, run, &profile->spans, view);
    }
    tl_text_flow(page, run, view);
    if (profile->spans.count)
        put_method(page, run, view);
    tl_baseline baseline = {0};
    tl_baseline_merge(&page->scratch, &baseline, &profile->cpu_baseline);
    for (size_t i = 0; !profile->cpu_baseline.count && i < run->benchmarks.count; i++)
        tl_baseline_merge(&page->scratch, &baseline,
                          &run->benchmarks.items[i].profile.cpu_baseline);
    put_baseline(page, &baseline);
}
