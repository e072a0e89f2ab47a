/* Taking readings. */
#include "core/stats/sample.h"
#include "runtime/meter/source.h"
#include <math.h>
#include <string.h>

static void sample_inwards(tally_meter *meter, tl_raw *raw, tl_edge edge)
{
    if (TL_UNLIKELY(!tl_is_same_process(&meter->owner)))
        tl_meter_follow_fork(meter);
    for (unsigned i = 0; i < meter->sampler_count; i++)
        meter->samplers[i](meter, raw, edge);
}

void tl_meter_begin(tally_meter *meter, tl_raw *raw)
{
    sample_inwards(meter, raw, TL_BEGIN);
}

void tl_meter_end(tally_meter *meter, tl_raw *raw)
{
    if (TL_UNLIKELY(!tl_is_same_process(&meter->owner)))
        tl_meter_follow_fork(meter);
    for (unsigned i = meter->sampler_count; i-- > 0;)
        meter->samplers[i](meter, raw, TL_END);
}

int tally_meter_reset(tally_meter *meter)
{
    if (!meter)
        return -EINVAL;
    sample_inwards(meter, meter->start, TL_RESET);
    return 0;
}

int tl_meter_read_all(tally_meter *meter, tally_value *values)
{
    tl_meter_end(meter, meter->now);
    memset(meter->sum, 0, meter->metrics.count * sizeof(tl_raw));
    tl_meter_add(meter, meter->start, meter->now, meter->sum);
    tl_meter_values(meter, meter->sum, values, meter->metrics.shown);
    return 0;
}

TL_NOINLINE static int read_in_child(tally_meter *meter, tally_value *values)
{
    tl_meter_read_all(meter, values);
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF) {
        meter->start[metric->index] = meter->now[metric->index];
        metric->why_last = "a forked child does not inherit counters; they count from this read on";
    }
    return 0;
}

int tally_meter_read(tally_meter *meter, tally_value *values, size_t count)
{
    if (TL_UNLIKELY(!meter || !values))
        return -EINVAL;
    if (TL_UNLIKELY(count < meter->metrics.shown))
        return -ENOSPC;
    if (TL_UNLIKELY(!tl_is_same_process(&meter->owner)))
        return read_in_child(meter, values);
    return meter->read(meter, values);
}

int tally_meter_overhead(tally_meter *meter, tally_value *values, size_t count)
{
    enum { ROUNDS = 201 };
    int status = tally_meter_read(meter, values, count);
    if (status)
        return status;
    size_t shown = meter->metrics.shown;
    double(*costs)[ROUNDS] = tl_map(shown * sizeof *costs);
    if (!costs)
        return -ENOMEM;
    size_t counted[TALLY_MAX_METRICS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        tally_meter_reset(meter);
        tally_meter_read(meter, values, count);
        for (size_t i = 0; i < shown; i++)
            if (values[i].quality == TALLY_COUNTED)
                costs[i][counted[i]++] = values[i].real;
    }
    for (size_t i = 0; i < shown; i++) {
        double typical = tl_median(costs[i], counted[i]);
        if (!isnan(typical))
            values[i] = (tally_value){(uint64_t)typical, 1, TALLY_COUNTED, .real = typical};
    }
    tl_unmap(costs, shown * sizeof *costs);
    return tally_meter_reset(meter);
}
