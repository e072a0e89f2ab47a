#include "core/run/spread.h"

#include "core/stats/arithmetic.h"
#include <math.h>

static const tl_field spread_fields[] = {
    TL_FIELD(tl_spread, count, TL_INTEGER), TL_FIELD(tl_spread, mean, TL_NUMBER),
    TL_FIELD(tl_spread, stddev, TL_NUMBER), TL_FIELD(tl_spread, min, TL_NUMBER),
    TL_FIELD(tl_spread, max, TL_NUMBER),
};
const tl_shape tl_spread_shape = TL_SHAPE(tl_spread, spread_fields);

static const tl_field durations_fields[] = {
    TL_FIELD(tl_durations, total, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_durations, spread, TL_EMBEDDED, TL_OPTIONAL, &tl_spread_shape),
    TL_FIELD(tl_durations, p50, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_durations, p90, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_durations, p99, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_durations, estimated, TL_BOOLEAN),
    TL_FIELD(tl_durations, uncounted, TL_INTEGER),
    TL_FIELD(tl_durations, histogram, TL_HISTOGRAM),
};
const tl_shape tl_durations_shape = TL_SHAPE(tl_durations, durations_fields);

void tl_spread_merge(tl_spread *into, const tl_spread *from)
{
    if (!into->count || !from->count) {
        *into = from->count ? *from : *into;
        return;
    }
    double share = (double)from->count / ((double)into->count + (double)from->count);
    double gap = from->mean - into->mean;
    into->stddev = tl_sqrt((1 - share) * into->stddev * into->stddev +
                           share * from->stddev * from->stddev + share * (1 - share) * gap * gap);
    into->mean += share * gap;
    into->count += from->count;
    into->min = TL_MIN(into->min, from->min);
    into->max = TL_MAX(into->max, from->max);
}

tl_spread tl_spread_of(uint64_t count, double sum, double squares, double min, double max)
{
    if (!count || min > max)
        return (tl_spread){0, NAN, NAN, NAN, NAN};
    double mean = sum / (double)count, variance = squares / (double)count - mean * mean;
    mean = TL_MIN(TL_MAX(mean, min), max);
    return (tl_spread){count, mean, min < max && variance > 0 ? tl_sqrt(variance) : 0, min, max};
}

double tl_spread_quantile(const tl_spread *spread, const tl_histogram *histogram, double share)
{
    double middle = tl_histogram_quantile(histogram, share);
    return middle < spread->min ? spread->min : middle > spread->max ? spread->max : middle;
}

void tl_durations_merge(tl_arena *arena, tl_durations **into, const tl_durations *from)
{
    if (!from)
        return;
    double before = tl_durations_total(*into);
    if (!*into && !(*into = tl_shape_new(&tl_durations_shape, arena)))
        return;
    tl_durations *sum = *into;
    sum->total = before + from->total;
    sum->estimated |= from->estimated;
    tl_spread_merge(&sum->spread, &from->spread);
    tl_histogram_merge(arena, &sum->histogram, &from->histogram);
    sum->p50 = tl_spread_quantile(&sum->spread, &sum->histogram, 0.5);
    sum->p90 = tl_spread_quantile(&sum->spread, &sum->histogram, 0.9);
    sum->p99 = tl_spread_quantile(&sum->spread, &sum->histogram, 0.99);
}

double tl_durations_total(const tl_durations *durations)
{
    return durations ? durations->total : 0;
}
