/* The spans' part of a report. */
#include "core/base/strings.h"
#include "runtime/meter/from_meter.h"
#include "runtime/span/lifetime.h"
#include "runtime/span/names.h"
#include "runtime/span/registry.h"
#include <math.h>

#define METER_SCOPE "this thread"
#define SPAN_SCOPE "inside spans, on their own threads"

/* What the roots come to, or NaN if any of them is unknown. */
static double sum_of_roots(const tl_run_spans *spans, const tl_run_metric *metric)
{
    double sum = 0;
    TL_EACH(span, spans) {
        double total = span->parent < 0 ? tl_span_total(span, metric->name) : 0;
        sum = metric->peak && !isnan(total) && !isnan(sum) ? TL_MAX(sum, total) : sum + total;
    }
    return sum;
}

static void describe_metrics(tl_run *run, const tl_epoch *epoch)
{
    tl_run_metric *time = epoch->setup ? tl_run_metric_get(run, TL_METRIC_TIME) : NULL;
    if (!time)
        return;
    time->scope = "wall clock";
    time->source = tl_clock_get()->name;
    TL_APPEND(&run->arena, &run->totals,
              {TL_METRIC_TIME, tl_ns_after(epoch->start, tl_span_now())});
    const tl_metrics *metrics = &epoch->setup->metrics;
    for (unsigned i = 0; i < metrics->count; i++) {
        tl_run_metric *metric = tl_run_describe(run, metrics, i);
        if (!metric || metric->missing || TL_FIND(&run->totals, metric->name))
            continue;
        if (tl_starts_with(metric->scope, METER_SCOPE))
            metric->scope =
                tl_arena_format(&run->arena, SPAN_SCOPE "%s", metric->scope + strlen(METER_SCOPE));
        if (!metric->numerator)
            TL_APPEND(&run->arena, &run->totals,
                      {metric->name, sum_of_roots(&run->profile.spans, metric)});
    }
}

static void describe_waits(tl_run *run)
{
    const char *const names[] = {TL_OFF_CPU_TIME, tl_wait_metric(TL_LOCK_WAIT),
                                 tl_wait_metric(TL_QUEUE_WAIT)};
    const tl_run_spans *spans = &run->profile.spans;
    for (size_t i = 0; spans->count && i < TL_COUNT(names); i++) {
        tl_run_metric *metric =
            TL_FIND(&spans->items[0].metrics, names[i]) ? tl_run_metric_get(run, names[i]) : NULL;
        if (metric) {
            metric->unit = "ns";
            metric->scope = SPAN_SCOPE;
            metric->source = i ? "probes" : "derived";
        }
    }
}

static void add_warnings(tl_run *run)
{
    static const char *const texts[TL_TROUBLES] = {
        [TL_TOO_MANY_NAMES] = "there are more than 16,384 span names, so the rest are pooled under "
                              "'(other names)'; put what varies in a note, not in the name",
        [TL_TOO_DEEP] = "spans nested more than 1,024 deep, so the rest are pooled under '(deeper "
                        "spans)'; look for a span that is begun and never ended",
        [TL_TOO_MANY_PATHS] =
            "a thread has more than 65,536 paths of spans, so the rest are pooled "
            "under '(other paths)'; use fewer spans, or set TALLY_FUNCTIONS",
        [TL_STRAY_END] = "tally_span_end was given a span that was not open; end each span once, "
                         "innermost first, on the thread that began it",
        [TL_OUT_OF_MEMORY] = "memory ran out, so some spans are not in this report",
        [TL_UNWOUND_FUNCTION] =
            "instrumented functions were left unseen, by longjmp or by an exception in code built "
            "with clang, so the time from their last call until the next one is charged to the "
            "function that caught it; g++ and TALLY_FUNCTION() see exceptions",
        [TL_TOO_MANY_TOPICS] =
            "there are more than 4,000 names of tasks, queues and gauges, so the "
            "rest are pooled under '(other names)'; use fewer names",
        [TL_TOO_MANY_TASKS] = "more than 1,048,576 tasks were open at once, so some are not in "
                              "this report; finish or cancel each task",
        [TL_STRAY_TASK] =
            "a task was resumed while it was running or after its end, or suspended by a thread "
            "that was not running it; suspend each task before handing it on",
    };
    _Static_assert(TL_MOST_NAMES == 16384 && TL_MOST_DEPTH == 1024 && TL_MOST_PATHS == 65536,
                   "the warnings state the limits");
    for (int i = 0; i < TL_TROUBLES; i++)
        if (tl_span_troubles[i])
            TL_APPEND(&run->arena, &run->warnings, texts[i]);
}

void tl_spans_add_to_run(tl_run *run, TL_UNUSED tl_occasion occasion)
{
    tl_epoch epoch = tl_registry_collect(&run->arena, &run->profile, true);
    describe_metrics(run, &epoch);
    describe_waits(run);
    add_warnings(run);
}
