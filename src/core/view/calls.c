/* What lies behind the figures of spans: their single calls, and how they were measured. */
#include "core/base/strings.h"
#include "core/view/text.h"
#include <string.h>

static const char *thread_of(tl_arena *arena, const tl_run *run, const tl_run_call *call)
{
    TL_EACH(thread, &run->profile.threads)
        if (thread->id == call->thread && thread->name)
            return tl_arena_format(arena, "%s (%llu)", thread->name,
                                   (unsigned long long)thread->id);
    return tl_arena_format(arena, "thread %llu", (unsigned long long)call->thread);
}

static const char *with_amount(tl_arena *arena, const char *list, const char *name, double value,
                               const char *unit)
{
    return tl_joined(arena, list, ", ",
                     tl_arena_format(arena, "%.200s %s", name, tl_scaled(value, unit).text));
}

/* Where a call's time went, after `story` and around `metrics`. Either may be NULL. */
static const char *breakdown(tl_arena *arena, const tl_run_call *call, const char *story,
                             const char *metrics)
{
    const char *children = NULL;
    TL_EACH(child, &call->children)
        children = with_amount(arena, children, child->name, child->value, "ns");
    if (children)
        story =
            tl_joined(arena, story, "; ", with_amount(arena, children, "self", call->self, "ns"));
    if (metrics)
        story = tl_joined(arena, story, "; ", metrics);
    if (call->waited_for)
        story = tl_joined(arena, story, "; ",
                          tl_arena_format(arena, "waited longest for '%.200s'", call->waited_for));
    return story;
}

/* Its note, if it has one, and its thread. */
static const char *origin(tl_arena *arena, const tl_run *run, const tl_run_call *call)
{
    const char *note = call->note ? tl_arena_format(arena, "\"%s\" ", call->note) : "";
    return tl_arena_format(arena, "%son %s", note, thread_of(arena, run, call));
}

void tl_text_calls(tl_printer *printer, const tl_run *run, const char *label,
                   const tl_run_calls *calls)
{
    tl_arena *arena = &printer->scratch;
    TL_EACH(call, calls) {
        const char *others = NULL;
        TL_EACH(metric, &call->metrics)
            if (strcmp(metric->name, TL_METRIC_TIME) != 0)
                others = with_amount(arena, others, metric->name, metric->value,
                                     tl_run_unit(run, metric->name));
        tl_printer_line(printer, TL_PLAIN, 2, "%-8s %s %s, ended at %s",
                        call == calls->items ? label : "",
                        tl_scaled(tl_amount_of(&call->metrics, TL_METRIC_TIME), "ns").text,
                        origin(arena, run, call), tl_scaled(call->ended, "ns").text);
        const char *parts = breakdown(arena, call, NULL, others);
        if (parts)
            tl_printer_line(printer, TL_DIM, 11, "%s", parts);
    }
}

/* The text has these under --calls. A span that was called once has no tail to explain. */
void tl_report_add_slowest_calls(tl_report *report)
{
    static const tl_section_kind kind = {"slowest-call", "Slowest calls", "call", TL_LONG_TAIL,
                                         NULL};
    const tl_run *run = report->run;
    if (!report->has_everything)
        return;
    tl_section *section = tl_section_add(report, &kind, run->profile.spans.count);
    TL_EACH(span, &run->profile.spans) {
        const tl_run_call *call = span->slowest.items;
        if (!(span->calls > 1) || !span->slowest.count)
            continue;
        tl_row_add(section, span->name, call)->detail =
            breakdown(report->arena, call, origin(report->arena, run, call), NULL);
        TL_EACH(metric, &call->metrics)
            tl_row_set(section, metric->name, tl_run_unit(run, metric->name), TL_LEVEL,
                       metric->value);
    }
}

static void put_gaps(tl_printer *printer, const tl_run_spans *spans)
{
    enum { MOST_REASONS = 8 };
    tl_strings said = {0};
    bool scaled = false;
    TL_EACH(span, spans) {
        TL_EACH(metric, &span->metrics) {
            scaled |= metric->coverage < 1 && !metric->missing;
            if (!metric->missing || TL_FIND(&said, metric->missing) || said.count == MOST_REASONS)
                continue;
            TL_APPEND(&printer->scratch, &said, metric->missing);
            tl_printer_line(printer, TL_DIM, 0, "n/a, as for %s of %.200s: %s.", metric->name,
                            span->name, metric->missing);
        }
    }
    if (scaled)
        tl_printer_line(printer, TL_DIM, 0,
                        "~ marks a figure that was counted only part of the time.");
}

static void put_method(tl_printer *printer, const tl_run *run, const tl_view *view)
{
    const tl_run_profile *profile = &run->profile;
    const char *costs = NULL;
    uint64_t threads = 0;
    TL_EACH(thread, &profile->threads)
        threads += thread->pooled ? thread->pooled : thread->spans.count != 0;
    if (threads > 1 && !view->threads)
        tl_printer_line(printer, TL_DIM, 0, "%s threads are added together; --threads shows each.",
                        tl_in_full((double)threads, "count").text);
    if (profile->span_sample)
        tl_printer_line(printer, TL_DIM, 0,
                        "Sampled 1 in %llu: ~ marks estimates, whose mean, percentiles and max are "
                        "those of the sample. Calls are exact.",
                        (unsigned long long)profile->span_sample);
    put_gaps(printer, &profile->spans);
    TL_EACH(cost, &profile->span_overhead) {
        if (!(cost->value > 0))
            continue;
        costs = tl_joined(&printer->scratch, costs, ", ",
                          tl_scaled(cost->value, tl_run_unit(run, cost->name)).text);
        if (strcmp(cost->name, TL_METRIC_TIME) != 0)
            costs = tl_joined(&printer->scratch, costs, " ", cost->name);
    }
    if (costs)
        tl_printer_line(printer, TL_DIM, 0,
                        "Measuring a span cost %s, which the figures leave out.", costs);
}

static void put_notes(tl_printer *printer, const tl_section *section)
{
    const tl_run *run = section->run;
    tl_arena *arena = section->arena;
    const tl_baseline *baseline = &run->profile.cpu_baseline;
    const char *probes = NULL;
    if (run->profile.spans.count)
        put_method(printer, run, section->view);
    if (run->benchmarks.count) /* their baseline is told of only if it moved, in a warning */
        return;
    TL_EACH(probe, baseline)
        probes = tl_joined(arena, with_amount(arena, probes, probe->name, probe->spread.mean, "ns"),
                           " ± ", tl_percent(probe->spread.stddev / probe->spread.mean).text);
    if (probes)
        tl_printer_line(printer, TL_DIM, 0, "CPU baseline: %s (%llu reading%s).", probes,
                        (unsigned long long)baseline->items[0].spread.count,
                        tl_plural(baseline->items[0].spread.count));
}

void tl_report_add_span_notes(tl_report *report)
{
    static const tl_section_kind kind = {.put_text = put_notes};
    tl_section_add(report, &kind, 0);
}
