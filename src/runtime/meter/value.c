/* From readings to figures. Only differences are ever scaled: scaling totals can go negative. */
#include "runtime/meter/source.h"
#include <math.h>

/* The times of a hybrid's core types are read one after another, so they never add up exactly. */
#define HYBRID_WHOLE 0.95

void tl_meter_add(const tally_meter *meter, const tl_raw *begin, const tl_raw *end, tl_raw *sum)
{
    const tl_metric *metric = meter->metrics.at;
    for (unsigned left = meter->metrics.count; left--; metric++, begin++, end++, sum++) {
        uint64_t change = end->value - begin->value;
        sum->lapses += end->lapses != begin->lapses;
        if (metric->kind == TL_KIND_PEAK) {
            int64_t high = (int64_t)sum->value + end->high - (int64_t)begin->value;
            sum->high = TL_MAX(sum->high, high);
            sum->value += change;
        } else if (metric->kind == TL_KIND_LEVEL) {
            sum->value = TL_MAX(sum->value, end->value);
        } else if (metric->kind == TL_KIND_TICKS) {
            sum->value += (int64_t)change < 0 ? 0 : change; /* processors' timers may disagree */
        } else {
            sum->value += change;
            sum->enabled += end->enabled - begin->enabled;
            sum->running += end->running - begin->running;
        }
    }
}

static void set(tally_value *out, uint64_t value, double coverage)
{
    out->value = value;
    out->real = (double)value;
    out->coverage = coverage;
    out->quality = coverage < 1 ? TALLY_SCALED : TALLY_COUNTED;
}

static uint64_t scale(uint64_t value, uint64_t enabled, uint64_t running)
{
#ifdef __SIZEOF_INT128__
    unsigned __int128 scaled = (unsigned __int128)value * enabled / running;
#else
    long double scaled = (long double)value * enabled / running;
#endif
    return scaled > INT64_MAX ? INT64_MAX : (uint64_t)scaled;
}

/* These return why there is no figure, or NULL. */

static const char *counter_value(const tl_metric *metric, const tl_raw *sum, tally_value *out)
{
    if (sum->running >= sum->enabled) {
        set(out, sum->value, 1);
        return NULL;
    }
    if (!sum->running && metric->source == TL_FROM_HEAP)
        return "the blocks freed were allocated before sizes were kept; open the meter earlier";
    if (!sum->running && metric->kind == TL_KIND_PARTIAL)
        return "not counted: only some of this processor's cores have the event, and the thread "
               "ran on others; confine it with taskset";
    if (!sum->running)
        return "not counted: it never got a counter in this interval; ask for fewer events, "
               "measure for longer, or use TALLY_PINNED";
    double coverage = (double)sum->running / (double)sum->enabled;
    if (metric->kind == TL_KIND_HYBRID && coverage >= HYBRID_WHOLE)
        set(out, sum->value, 1);
    else if (metric->kind == TL_KIND_PARTIAL)
        set(out, sum->value, coverage);
    else
        set(out, scale(sum->value, sum->enabled, sum->running), coverage);
    return NULL;
}

static const char *plain_value(const tally_meter *meter, const tl_metric *metric, const tl_raw *sum,
                               tally_value *out)
{
    if (!metric->active)
        return metric->why;
    if (sum->lapses)
        return metric->lapse;
    if (metric->kind == TL_KIND_PEAK)
        set(out, (uint64_t)sum->high, 1);
    else if (metric->kind == TL_KIND_TICKS)
        set(out, (uint64_t)((double)sum->value * meter->ns_per_tick + 0.5), 1);
    else if ((int64_t)sum->value < 0)
        return "its reading went down; a metric must be a running total";
    else
        return counter_value(metric, sum, out);
    return NULL;
}

static const char *ratio_value(const tally_meter *meter, const tl_metric *ratio, const tl_raw *sum,
                               tally_value *out)
{
    tally_value top = {0}, bottom = {0};
    const tl_metric *at = meter->metrics.at;
    const char *why = plain_value(meter, &at[ratio->numerator], &sum[ratio->numerator], &top);
    if (!why)
        why = plain_value(meter, &at[ratio->denominator], &sum[ratio->denominator], &bottom);
    if (why || !bottom.value)
        return why ? why : "undefined: what it is divided by was 0";
    double real = top.real / bottom.real;
    set(out, (uint64_t)(real + 0.5), TL_MIN(top.coverage, bottom.coverage));
    out->real = real;
    return NULL;
}

void tl_meter_values(tally_meter *meter, const tl_raw *sum, tally_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tl_metric *metric = &meter->metrics.at[i];
        metric->why_last = metric->kind == TL_KIND_RATIO
                               ? ratio_value(meter, metric, sum, &values[i])
                               : plain_value(meter, metric, &sum[i], &values[i]);
        if (metric->why_last)
            values[i] = (tally_value){.quality = TALLY_MISSING, .real = NAN};
    }
}
