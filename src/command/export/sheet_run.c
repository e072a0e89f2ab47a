/* The sheets of totals, spans and benchmarks, and the order of the whole book. */
#include "command/export/put.h"
#include "command/export/sheet.h"
#include "core/view/text_spans.h"
#include <math.h>

static void add_totals(tl_book *book)
{
    const tl_run *run = book->run;
    tl_sheet *sheet = tl_sheet_add(book, "program", "Totals", run->totals.count > 0);
    if (!sheet)
        return;
    tl_sheet_row_add(sheet, tl_run_title(run));
    TL_EACH(total, &run->totals) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, total->name);
        bool level = metric && (metric->peak || metric->numerator);
        tl_entry *entry = tl_sheet_put(sheet, total->name, tl_run_unit(run, total->name),
                                       level ? TL_LEVEL : TL_RUNNING_TOTAL, total->value);
        if (!metric)
            continue;
        tl_entry_set(entry, TL_STAT_LOW, metric->low);
        tl_entry_set(entry, TL_STAT_HIGH, metric->high);
        entry->estimated = metric->coverage < 1 || metric->unsteady;
        entry->note = metric->missing ? metric->missing : metric->unsteady;
    }
}

static void add_span_metric(const tl_run *run, tl_sheet *sheet, const tl_span_metric *metric,
                            bool estimated)
{
    tl_measure measure = metric->peak || metric->numerator ? TL_LEVEL : TL_RUNNING_TOTAL;
    tl_entry *entry =
        tl_sheet_put(sheet, metric->name, tl_run_unit(run, metric->name), measure, metric->total);
    tl_entry_set(entry, TL_STAT_SELF, metric->self);
    tl_entry_set_spread(entry, &metric->spread, metric->p50, metric->p90, metric->p99);
    entry->histogram = metric->histogram.count ? &metric->histogram : NULL;
    entry->estimated = estimated || metric->coverage < 1;
    entry->note = metric->missing;
}

static void book_add_spans(tl_book *book, const tl_run_spans *spans, const char *kind,
                           const char *title, const char *within)
{
    tl_sheet *sheet = tl_sheet_add(book, kind, title, spans->count);
    if (!sheet)
        return;
    sheet->within = within;
    TL_EACH(span, spans) {
        tl_sheet_row *row = tl_sheet_row_add(sheet, span->name);
        row->parent = span->parent;
        if (span->unfinished)
            row->note = tl_arena_format(book->arena, "%llu unfinished",
                                        (unsigned long long)span->unfinished);
        tl_sheet_put(sheet, "calls", "count", TL_RUNNING_TOTAL, span->calls);
        TL_EACH(metric, &span->metrics)
            add_span_metric(book->run, sheet, metric, span->estimated);
    }
}

static void add_slow_call(const tl_run *run, tl_sheet *sheet, const char *span,
                          const tl_run_call *call)
{
    tl_sheet_row_add(sheet, span)->detail = tl_call_story(sheet->arena, run, call);
    TL_EACH(metric, &call->metrics)
        tl_sheet_put(sheet, metric->name, tl_run_unit(run, metric->name), TL_LEVEL, metric->value);
}

/* A span that was called once has no tail to explain. */
static void add_slow_calls(tl_book *book)
{
    const tl_run_spans *spans = &book->run->profile.spans;
    size_t count = 0;
    TL_EACH(span, spans)
        count += span->calls > 1 && span->slowest.count;
    tl_sheet *sheet = tl_sheet_add(book, "slowest-call", "Slowest calls", count);
    TL_EACH(span, spans)
        if (sheet && span->calls > 1 && span->slowest.count)
            add_slow_call(book->run, sheet, span->name, span->slowest.items);
}

static const char *benchmark_note(tl_arena *arena, const tl_run_benchmark *benchmark)
{
    if (benchmark->error || benchmark->skipped)
        return tl_arena_format(arena, "%s: %s", benchmark->error ? "failed" : "skipped",
                               benchmark->error ? benchmark->error : benchmark->skipped);
    const char *note = NULL;
    TL_EACH(warning, &benchmark->warnings)
        note = note ? tl_arena_format(arena, "%.2000s; %s", note, *warning) : *warning;
    return note;
}

static void add_figure(const tl_run *run, tl_sheet *sheet, const tl_figure *figure)
{
    const tl_run_metric *metric = TL_FIND(&run->metrics, figure->name);
    tl_entry *entry =
        tl_sheet_put(sheet, figure->name, tl_run_unit(run, figure->name), TL_LEVEL, figure->value);
    if (!tl_figure_is(figure, TL_REPEATABLE)) {
        tl_entry_set(entry, TL_STAT_LOW, figure->low);
        tl_entry_set(entry, TL_STAT_HIGH, figure->high);
    }
    entry->estimated = tl_figure_is(figure, TL_UNSTEADY) || tl_figure_is(figure, TL_SCALED);
    entry->note = figure->why ? figure->why : metric ? metric->missing : NULL;
}

static void add_latencies(tl_book *book)
{
    size_t count = 0;
    TL_EACH(benchmark, &book->run->benchmarks)
        count += benchmark->latency != NULL;
    tl_sheet *sheet = tl_sheet_add(book, "latency", "Single steps", count);
    TL_EACH(benchmark, &book->run->benchmarks) {
        const tl_latency *latency = benchmark->latency;
        if (!latency || !sheet)
            continue;
        tl_sheet_row_add(sheet, benchmark->name);
        tl_sheet_put(sheet, "steps", "count", TL_LEVEL,
                     latency->count ? (double)latency->count : NAN);
        tl_entry *entry = tl_sheet_put(sheet, "time", "ns", TL_LEVEL, NAN);
        tl_entry_set(entry, TL_STAT_P50, latency->p50);
        tl_entry_set(entry, TL_STAT_P90, latency->p90);
        tl_entry_set(entry, TL_STAT_P99, latency->p99);
        tl_entry_set(entry, TL_STAT_MAX, latency->max);
        entry->histogram = latency->histogram.count ? &latency->histogram : NULL;
    }
    tl_sheet_column *time = sheet ? TL_FIND(&sheet->columns, "time") : NULL;
    if (time)
        time->bucket_unit = 0.001;
}

static void book_add_benchmarks(tl_book *book)
{
    const tl_run *run = book->run;
    tl_sheet *sheet = tl_sheet_add(book, "benchmark", "Benchmarks", run->benchmarks.count);
    if (!sheet)
        return;
    sheet->note = "Figures are per step.";
    TL_EACH(benchmark, &run->benchmarks) {
        tl_sheet_row *row = tl_sheet_row_add(sheet, benchmark->name);
        row->note = benchmark_note(book->arena, benchmark);
        row->failed = benchmark->error != NULL;
        TL_EACH(figure, &benchmark->per_step)
            add_figure(run, sheet, figure);
        tl_sheet_put_known(sheet, "speed", "bytes/s", TL_LEVEL, benchmark->bytes_per_second);
        tl_sheet_put_known(sheet, "items", "count/s", TL_LEVEL, benchmark->items_per_second);
    }
    add_latencies(book);
}

tl_book tl_book_of(tl_arena *arena, const tl_saved_run *saved)
{
    const tl_run *run = &saved->run;
    tl_book book = {.arena = arena, .run = run};
    add_totals(&book);
    book_add_benchmarks(&book);
    book_add_spans(&book, &run->profile.spans, "span", "Spans", NULL);
    add_slow_calls(&book);
    tl_book_add_parts(&book, saved);
    tl_book_add_stacks(&book);
    tl_book_add_flow(&book);
    tl_book_add_code(&book, run->exact, NULL);
    TL_EACH(benchmark, &run->benchmarks) {
        book_add_spans(&book, &benchmark->profile.spans, "step-span", "Spans per step",
                       benchmark->name);
        tl_book_add_sites(&book, &benchmark->sites, benchmark->name);
        tl_book_add_code(&book, benchmark->exact, benchmark->name);
    }
    TL_EACH(thread, &run->profile.threads)
        book_add_spans(&book, &thread->spans, "thread-span", "Spans by thread",
                       tl_thread_name(arena, thread));
    tl_book_settle(&book);
    return book;
}
