#include "core/run/profile.h"

#include "core/run/metric.h"
#include <math.h>

static const tl_field metric_fields[] = {
    TL_FIELD(tl_span_metric, total, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_span_metric, self, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_span_metric, spread, TL_EMBEDDED, TL_OPTIONAL, &tl_spread_shape),
    TL_FIELD(tl_span_metric, p50, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_span_metric, p90, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_span_metric, p99, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_span_metric, coverage, TL_NUMBER),
    TL_FIELD(tl_span_metric, uncounted, TL_NUMBER),
    TL_FIELD(tl_span_metric, peak, TL_BOOLEAN),
    TL_FIELD(tl_span_metric, numerator, TL_STRING),
    TL_FIELD(tl_span_metric, denominator, TL_STRING),
    TL_FIELD(tl_span_metric, missing, TL_STRING),
    TL_FIELD(tl_span_metric, histogram, TL_HISTOGRAM),
};
const tl_shape tl_span_metric_shape = TL_SHAPE(tl_span_metric, metric_fields);

static const tl_field call_fields[] = {
    TL_FIELD(tl_run_call, thread, TL_INTEGER),    TL_FIELD(tl_run_call, ended, TL_NUMBER),
    TL_FIELD(tl_run_call, note, TL_STRING),       TL_FIELD(tl_run_call, metrics, TL_AMOUNTS),
    TL_FIELD(tl_run_call, self, TL_NUMBER),       TL_FIELD(tl_run_call, children, TL_AMOUNTS),
    TL_FIELD(tl_run_call, waited_for, TL_STRING),
};
const tl_shape tl_call_shape = TL_SHAPE(tl_run_call, call_fields);

static const tl_field span_fields[] = {
    TL_FIELD(tl_run_span, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_span, parent, TL_PARENT, TL_ALWAYS),
    TL_FIELD(tl_run_span, calls, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_run_span, recursive, TL_INTEGER),
    TL_FIELD(tl_run_span, unfinished, TL_INTEGER),
    TL_FIELD(tl_run_span, measured, TL_INTEGER),
    TL_FIELD(tl_run_span, estimated, TL_BOOLEAN),
    TL_FIELD(tl_run_span, metrics, TL_MAP, TL_ALWAYS, &tl_span_metric_shape),
    TL_FIELD(tl_run_span, slowest, TL_ARRAY, TL_OPTIONAL, &tl_call_shape),
    TL_FIELD(tl_run_span, latest, TL_ARRAY, TL_OPTIONAL, &tl_call_shape),
};
const tl_shape tl_span_shape = TL_SHAPE(tl_run_span, span_fields);

static const tl_field thread_fields[] = {
    TL_FIELD(tl_run_thread, name, TL_STRING),
    TL_FIELD(tl_run_thread, id, TL_INTEGER),
    TL_FIELD(tl_run_thread, pooled, TL_INTEGER),
    TL_FIELD(tl_run_thread, ended, TL_BOOLEAN),
    TL_FIELD(tl_run_thread, usage, TL_OBJECT, TL_OPTIONAL, &tl_thread_usage_shape),
    TL_FIELD(tl_run_thread, spans, TL_ARRAY, TL_OPTIONAL, &tl_span_shape),
};
static const tl_shape thread_shape = TL_SHAPE(tl_run_thread, thread_fields);

static const tl_field probe_fields[] = {
    TL_FIELD(tl_run_probe, spread, TL_EMBEDDED, TL_OPTIONAL, &tl_spread_shape),
};
static const tl_shape probe_shape = TL_SHAPE(tl_run_probe, probe_fields);

static const tl_field profile_fields[] = {
    TL_FIELD(tl_run_profile, spans, TL_ARRAY, TL_OPTIONAL, &tl_span_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_profile, threads, TL_ARRAY, TL_OPTIONAL, &thread_shape),
    TL_FIELD(tl_run_profile, span_steps, TL_INTEGER, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_profile, span_sample, TL_INTEGER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_profile, span_overhead, TL_AMOUNTS, .merge = TL_OF_FIRST),
    TL_FIELD(tl_run_profile, cpu_baseline, TL_MAP, TL_OPTIONAL, &probe_shape,
             .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_profile, flow, TL_EMBEDDED, TL_OPTIONAL, &tl_flow_shape),
    TL_FIELD(tl_run_profile, timeline, TL_OBJECT, TL_OPTIONAL, &tl_timeline_shape),
};
const tl_shape tl_profile_shape = TL_SHAPE(tl_run_profile, profile_fields);

double tl_span_total(const tl_run_span *span, const char *metric)
{
    const tl_span_metric *found = TL_FIND(&span->metrics, metric);
    return found ? found->total : NAN;
}

double tl_span_self(const tl_run_span *span, const char *metric)
{
    const tl_span_metric *found = TL_FIND(&span->metrics, metric);
    return found ? found->self : NAN;
}

const char *tl_wait_metric(tl_wait_kind kind)
{
    return kind == TL_LOCK_WAIT ? "lock-wait" : "queue-wait";
}

void tl_span_metric_add(tl_arena *arena, tl_span_metric *metric, uint64_t value, uint64_t count)
{
    double real = (double)value;
    tl_histogram_add(arena, &metric->histogram, tl_bucket_of(value), count);
    tl_spread_merge(&metric->spread, &(tl_spread){count, real, 0, real, real});
}

void tl_span_pad_waits(tl_arena *arena, tl_run_span *span, tl_wait_kind kind)
{
    const tl_span_metric *time = TL_FIND(&span->metrics, TL_METRIC_TIME);
    uint64_t calls = time ? time->spread.count : 0;
    const char *unmeasured = time ? time->missing : NULL;
    tl_span_metric *metric = TL_FIND(&span->metrics, tl_wait_metric(kind));
    if (!metric && (metric = tl_shape_push(&tl_span_metric_shape, arena, &span->metrics))) {
        metric->name = tl_wait_metric(kind);
        metric->total = metric->self = unmeasured ? NAN : 0;
        metric->missing = unmeasured;
    }
    if (metric && calls > metric->spread.count)
        tl_span_metric_add(arena, metric, 0, calls - metric->spread.count);
}

double tl_span_quantile(const tl_span_metric *metric, double share)
{
    const tl_spread *spread = &metric->spread;
    if (share <= 0 || share >= 1)
        return share <= 0 ? spread->min : spread->max;
    if (metric->histogram.count)
        return tl_spread_quantile(spread, &metric->histogram, share);
    if (share == 0.5 || share == 0.9)
        return share == 0.5 ? metric->p50 : metric->p90;
    return share == 0.99 ? metric->p99 : NAN;
}
