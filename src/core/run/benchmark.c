#include "core/run/benchmark.h"

#include "core/base/strings.h"
#include <math.h>

static const tl_field figure_fields[] = {
    TL_FIELD(tl_figure, value, TL_NUMBER, TL_REQUIRED),
    TL_FIELD(tl_figure, low, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_figure, high, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_figure, best, TL_NUMBER),
    TL_FIELD(tl_figure, coverage, TL_NUMBER),
    TL_FIELD(tl_figure, quality, TL_STRING),
    TL_FIELD(tl_figure, why, TL_STRING),
    TL_FIELD(tl_figure, steps, TL_INTEGER),
    TL_FIELD(tl_figure, samples, TL_NUMBERS),
};
const tl_shape tl_figure_shape = TL_SHAPE(tl_figure, figure_fields);

static const tl_field latency_fields[] = {
    TL_FIELD(tl_latency, p50, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_latency, p90, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_latency, p99, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_latency, max, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_latency, count, TL_INTEGER),
    TL_FIELD(tl_latency, histogram, TL_HISTOGRAM),
};
const tl_shape tl_latency_shape = TL_SHAPE(tl_latency, latency_fields);

static const tl_field rank_fields[] = {
    TL_FIELD(tl_rank, metric, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_rank, place, TL_INTEGER, TL_REQUIRED),
    TL_FIELD(tl_rank, ratio, TL_NUMBER, TL_REQUIRED),
    TL_FIELD(tl_rank, low, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_rank, high, TL_NUMBER, TL_ALWAYS),
};
const tl_shape tl_rank_shape = TL_SHAPE(tl_rank, rank_fields);

static const tl_field benchmark_fields[] = {
    TL_FIELD(tl_run_benchmark, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_benchmark, error, TL_STRING, TL_ALWAYS),
    TL_FIELD(tl_run_benchmark, skipped, TL_STRING),
    TL_FIELD(tl_run_benchmark, family, TL_STRING),
    TL_FIELD(tl_run_benchmark, arg, TL_NUMBER),
    TL_FIELD(tl_run_benchmark, threads, TL_INTEGER),
    TL_FIELD(tl_run_benchmark, manual_time, TL_BOOLEAN),
    TL_FIELD(tl_run_benchmark, label, TL_STRING),
    TL_FIELD(tl_run_benchmark, form, TL_STRING),
    TL_FIELD(tl_run_benchmark, steps, TL_INTEGER),
    TL_FIELD(tl_run_benchmark, workers, TL_INTEGER),
    TL_FIELD(tl_run_benchmark, covered_steps, TL_INTEGER),
    TL_FIELD(tl_run_benchmark, mean_steps, TL_INTEGER),
    TL_FIELD(tl_run_benchmark, rare_share, TL_NUMBER),
    TL_FIELD(tl_run_benchmark, threaded, TL_BOOLEAN),
    TL_FIELD(tl_run_benchmark, waits, TL_BOOLEAN),
    TL_FIELD(tl_run_benchmark, crowded, TL_BOOLEAN),
    TL_FIELD(tl_run_benchmark, per_step, TL_MAP, TL_ALWAYS, &tl_figure_shape),
    TL_FIELD(tl_run_benchmark, bytes_per_step, TL_NUMBER),
    TL_FIELD(tl_run_benchmark, items_per_step, TL_NUMBER),
    TL_FIELD(tl_run_benchmark, bytes_per_second, TL_NUMBER),
    TL_FIELD(tl_run_benchmark, items_per_second, TL_NUMBER),
    TL_FIELD(tl_run_benchmark, latency, TL_OBJECT, TL_OPTIONAL, &tl_latency_shape),
    TL_FIELD(tl_run_benchmark, rank, TL_OBJECT, TL_OPTIONAL, &tl_rank_shape),
    TL_FIELD(tl_run_benchmark, exact, TL_OBJECT, TL_OPTIONAL, &tl_code_shape),
    TL_FIELD(tl_run_benchmark, profile, TL_EMBEDDED, TL_OPTIONAL, &tl_profile_shape),
    TL_FIELD(tl_run_benchmark, sites, TL_ARRAY, TL_OPTIONAL, &tl_site_shape),
    TL_FIELD(tl_run_benchmark, samples, TL_ARRAY, TL_OPTIONAL, &tl_site_shape),
    TL_FIELD(tl_run_benchmark, warnings, TL_STRINGS),
};
const tl_shape tl_benchmark_shape = TL_SHAPE(tl_run_benchmark, benchmark_fields);

static const tl_field growth_fields[] = {
    TL_FIELD(tl_run_growth, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_growth, metric, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_growth, order, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_growth, coefficient, TL_NUMBER),
    TL_FIELD(tl_run_growth, error, TL_NUMBER),
};
const tl_shape tl_growth_shape = TL_SHAPE(tl_run_growth, growth_fields);

static double percentile(const tl_latency *latency, double share)
{
    double ns = tl_histogram_quantile(&latency->histogram, share) / 1000;
    return ns > latency->max ? latency->max : ns;
}

void tl_latency_settle(tl_latency *latency)
{
    latency->p50 = percentile(latency, 0.5);
    latency->p90 = percentile(latency, 0.9);
    latency->p99 = percentile(latency, 0.99);
}

void tl_latency_merge(tl_arena *arena, tl_latency **into, const tl_latency *from)
{
    if (!from || (!*into && !(*into = tl_shape_new(&tl_latency_shape, arena))))
        return;
    tl_latency *sum = *into;
    sum->count += from->count;
    if (isnan(sum->max) || from->max > sum->max)
        sum->max = from->max;
    tl_histogram_merge(arena, &sum->histogram, &from->histogram);
    tl_latency_settle(sum);
}

bool tl_metric_is_counter(const tl_run_metric *metric)
{
    return metric->source && strcmp(metric->source, TL_COUNTER_SOURCE) == 0;
}

double tl_benchmark_value(const tl_run_benchmark *benchmark, const char *metric)
{
    const tl_figure *figure = TL_FIND(&benchmark->per_step, metric);
    return figure ? figure->value : NAN;
}

bool tl_figure_is(const tl_figure *figure, const char *quality)
{
    return figure->quality && strcmp(figure->quality, quality) == 0;
}

const char *tl_benchmark_behind(const char *function)
{
    const char *name = tl_past_prefix(function, TL_BODY_PREFIX);
    return name ? name : function;
}
