/* The tabs of spans and of memory. */
#include "command/top/sheet.h"
#include "core/run/merge/spans.h"
#include <math.h>

typedef void row_filler(tl_sheet *sheet, const tl_run_span *span, const tl_run_span *was,
                        double *values);

/* A span that the earlier snapshot lacks is given as an empty one. */
static void add_tree(tl_sheet *sheet, row_filler *fill)
{
    static const tl_run_span none;
    const tl_run_spans *spans = &sheet->run->profile.spans;
    tl_span_merger earlier = {.arena = sheet->arena};
    if (sheet->earlier)
        tl_merger_add(&earlier, &sheet->earlier->profile.spans);
    int64_t *places = tl_arena_alloc(sheet->arena, spans->count, sizeof *places);
    for (size_t i = 0; places && i < spans->count; i++) {
        const tl_run_span *span = &spans->items[i];
        int64_t parent = span->parent < 0 ? -1 : places[span->parent];
        places[i] =
            span->parent >= 0 && parent < 0 ? -1 : tl_merger_find(&earlier, parent, span->name);
        tl_sheet_row row = {span->name, .source.span = span, .parent = (size_t)(span->parent + 1)};
        fill(sheet, span, places[i] < 0 ? &none : &earlier.spans.items[places[i]], row.values);
        tl_section_add(sheet, row);
    }
}

static double share_of(const tl_sheet *sheet, const tl_run_span *span, const tl_run_span *was,
                       const char *metric)
{
    return tl_sheet_share(sheet, tl_span_total(span, metric), tl_span_total(was, metric));
}

static void fill_times(tl_sheet *sheet, const tl_run_span *span, const tl_run_span *was,
                       double *values)
{
    const tl_span_metric *time = TL_FIND(&span->metrics, "time"),
                         *old = TL_FIND(&was->metrics, "time");
    values[0] = share_of(sheet, span, was, "time");
    values[1] = tl_sheet_rate(sheet, span->calls, was->calls);
    for (int i = 0; i < 2; i++) {
        double share = i ? 0.99 : 0.5;
        values[2 + i] =
            !time ? NAN
            : old ? tl_quantile_since(sheet->arena, &time->histogram, &old->histogram, share)
                  : tl_span_quantile(time, share);
    }
    values[4] = tl_sheet_share(sheet, tl_span_self(span, "time"), tl_span_self(was, "time"));
    values[5] = share_of(sheet, span, was, tl_wait_metric(TL_LOCK_WAIT));
    values[6] = span->calls;
    values[7] = tl_span_total(span, "time");
}

void tl_tab_spans(tl_sheet *sheet)
{
    static const tl_heading headings[] = {
        {"busy", "share"},  {"calls/s", "count"}, {"p50", "ns"},
        {"p99", "ns"},      {"self", "share"},    {"locked", "share"},
        {"calls", "count"}, {"total", "ns"},      {0}};
    tl_sheet_section(sheet, "span", headings);
    add_tree(sheet, fill_times);
    if (!sheet->run->profile.spans.count)
        TL_APPEND(sheet->arena, &sheet->notes,
                  "This run has no spans; TALLY_SPAN(\"name\") makes one.");
}

static void fill_memory(tl_sheet *sheet, const tl_run_span *span, const tl_run_span *was,
                        double *values)
{
    values[0] = share_of(sheet, span, was, "alloc-bytes") * 1e9;
    values[1] = share_of(sheet, span, was, "allocs") * 1e9;
    values[2] = tl_span_total(span, "alloc-bytes");
    values[3] = tl_span_total(span, "allocs");
    values[4] = tl_span_total(span, "peak-bytes");
}

static bool has_metric(const tl_run *run, const char *name)
{
    const tl_run_metric *metric = TL_FIND(&run->metrics, name);
    return metric && !metric->missing && run->profile.spans.count;
}

static void add_sites(tl_sheet *sheet, const tl_run_heap *heap)
{
    static const tl_heading headings[] = {
        {"bytes", "bytes"}, {"allocs", "count"}, {"at peak", "bytes"}, {"leaked", "bytes"}, {0}};
    tl_sheet_section(sheet, "allocation site", headings);
    TL_EACH(site, &heap->sites) {
        const char *name = site->frames.count ? site->frames.items[0].function : NULL;
        tl_section_add(
            sheet, (tl_sheet_row){name ? name : "(unknown)",
                                  {site->bytes, site->allocs, site->peak_bytes, site->leaked_bytes},
                                  .source.site = site,
                                  .id = (uint64_t)(site - heap->sites.items)});
    }
}

void tl_tab_memory(tl_sheet *sheet)
{
    static const tl_heading of_process[] = {{"now", "bytes"}, {"peak", "bytes"}, {0}};
    static const tl_heading of_spans[] = {{"bytes/s", "bytes"}, {"allocs/s", "count"},
                                          {"bytes", "bytes"},   {"allocs", "count"},
                                          {"peak", "bytes"},    {0}};
    const tl_run *run = sheet->run;
    const tl_run_process *process = run->profile.flow.process;
    tl_sheet_section(sheet, "process", of_process);
    if (process)
        tl_section_add(
            sheet, (tl_sheet_row){"resident memory", .values = {process->rss, process->peak_rss}});
    tl_sheet_section(sheet, "allocating span", of_spans);
    if (has_metric(run, "allocs") || has_metric(run, "alloc-bytes") ||
        has_metric(run, "peak-bytes"))
        add_tree(sheet, fill_memory);
    else if (!run->stacks.heap)
        TL_APPEND(sheet->arena, &sheet->notes,
                  "For each span's allocations, link with tally-heap and set "
                  "TALLY_METRICS=allocs,alloc-bytes.");
    if (run->stacks.heap)
        add_sites(sheet, run->stacks.heap);
}
