#include "measure/suite/counters.h"

#include "core/run/reduce.h"
#include <math.h>
#include <string.h>
#include <tally/bench.h>

double tl_counter_value(const tl_user_counter *counter, const tl_call_report *call,
                        uint64_t threads, double step_ns)
{
    double value = counter->value, steps = (double)(call->steps * TL_MAX(threads, 1));
    if (counter->flags & TALLY_COUNTER_PER_SECOND)
        value /= steps * step_ns / 1e9;
    if (counter->flags & TALLY_COUNTER_PER_THREAD)
        value /= (double)TL_MAX(threads, 1);
    if (counter->flags & TALLY_COUNTER_PER_STEP)
        value /= steps;
    return counter->flags & TALLY_COUNTER_INVERSE ? 1 / value : value;
}

static bool is_rate(uint64_t flags)
{
    return (flags & TALLY_COUNTER_PER_SECOND) && !(flags & TALLY_COUNTER_INVERSE);
}

/* The inverse of a rate is a time, which a run keeps in ns. */
static bool is_time(uint64_t flags)
{
    return (flags & TALLY_COUNTER_PER_SECOND) && (flags & TALLY_COUNTER_INVERSE);
}

static const char *unit_of(uint64_t flags)
{
    if (is_time(flags))
        return "ns";
    if (flags & TALLY_COUNTER_BYTES)
        return is_rate(flags) ? "bytes/s" : "bytes";
    return is_rate(flags) ? "count/s" : "count";
}

static tl_traits traits_of(const tl_user_counter *counter)
{
    uint64_t flags = counter->flags;
    return (tl_traits){.name = counter->name,
                       .unit = unit_of(flags),
                       .higher_is_better =
                           (flags & TALLY_COUNTER_HIGHER_IS_BETTER) ||
                           (is_rate(flags) && !(flags & TALLY_COUNTER_LOWER_IS_BETTER)),
                       .gates = flags & TALLY_COUNTER_GATES};
}

static bool describes(const tl_run_metric *metric, const tl_traits *traits)
{
    tl_traits saved = tl_metric_traits(metric->name, metric);
    return tl_metric_is_counter(metric) && strcmp(saved.unit, traits->unit) == 0 &&
           saved.higher_is_better == traits->higher_is_better && saved.gates == traits->gates;
}

/* A counter whose name belongs to one of our metrics, or to another benchmark's unlike counter, is
 * called "NAME.2", and so on. */
static const char *metric_for(tl_run *run, const tl_user_counter *counter)
{
    tl_traits traits = traits_of(counter);
    const char *name = counter->name;
    for (unsigned next = 2; !run->arena.failed; next++) {
        tl_run_metric *metric = TL_FIND(&run->metrics, name);
        if (metric && describes(metric, &traits))
            break;
        if (!metric && !tl_built_in_find(name) && (metric = tl_run_metric_get(run, name))) {
            tl_metric_save_traits(&run->arena, metric, &traits);
            metric->source = TL_COUNTER_SOURCE;
            break;
        }
        name = tl_arena_format(&run->arena, "%s.%u", counter->name, next);
    }
    return name;
}

/* Its value in one of the trial's calls, or NaN. */
static double sample_of(const tl_trial *trial, const char *name, const tl_call_report *call,
                        double step_ns)
{
    const tl_user_counter *counter = call ? TL_FIND(&call->counters, name) : NULL;
    if (!counter)
        return NAN;
    double value = tl_counter_value(counter, call, trial->listed->threads, step_ns);
    return is_time(counter->flags) ? value * 1e9 : value;
}

static void add_figure(const tl_trial *trial, const tl_user_counter *counter,
                       const tl_call_report *latest)
{
    tl_run *run = trial->suite->run;
    const tl_reals *times = &trial->series[TL_TIME_SLOT].samples;
    tl_figure *figure = tl_shape_push(&tl_figure_shape, &run->arena, &trial->result->per_step);
    if (!figure)
        return;
    figure->name = metric_for(run, counter);
    figure->why = times->count ? "it was not a finite number" : "a rate needs a time";
    double first = sample_of(trial, counter->name, trial->pilot_call, NAN);
    if (!trial->calls.count)
        TL_APPEND(&run->arena, &figure->samples, first);
    for (size_t i = 0; i < trial->calls.count && i < times->count; i++)
        TL_APPEND(&run->arena, &figure->samples,
                  sample_of(trial, counter->name, &trial->calls.items[i], times->items[i]));
    bool is_timed = counter->flags & TALLY_COUNTER_PER_SECOND, varies = is_timed;
    TL_EACH(sample, &figure->samples)
        varies |= *sample != figure->samples.items[0];
    tl_figure_reduce(&run->arena, figure, varies ? TL_NOISY_SAMPLES : TL_COUNTED_SAMPLES, NULL);
    /* One that changed with the length of the loop is comparable only at the same length. */
    if (!is_timed && (figure->value != first || !trial->calls.count))
        figure->steps = latest->steps;
}

/* These two rates go by Google Benchmark's names, and have places of their own in a run. */
static double *throughput_of(tl_run_benchmark *result, const tl_user_counter *counter)
{
    if ((counter->flags & ~(uint64_t)TALLY_COUNTER_BYTES) != TALLY_COUNTER_PER_SECOND)
        return NULL;
    if (strcmp(counter->name, "bytes_per_second") == 0)
        return &result->bytes_per_step;
    return strcmp(counter->name, "items_per_second") == 0 ? &result->items_per_step : NULL;
}

void tl_counters_add(const tl_trial *trial)
{
    const tl_call_report *call =
        trial->calls.count ? &trial->calls.items[trial->calls.count - 1] : trial->pilot_call;
    tl_run_benchmark *result = trial->result;
    if (!call)
        return;
    result->label = call->label;
    if (!isnan(call->size) && result->family)
        result->arg = call->size;
    TL_EACH(counter, &call->counters) {
        double *per_step = throughput_of(result, counter);
        if (per_step)
            *per_step = counter->value / (double)(call->steps * TL_MAX(result->threads, 1));
        else
            add_figure(trial, counter, call);
    }
}
