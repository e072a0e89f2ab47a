#include "runtime/bench/gauge.h"

#include "core/exact/client.h"
#include "core/run/event_codes.h"
#include "core/stats/sample.h"
#include "runtime/heap/pass.h"
#include "runtime/meter/from_meter.h"
#include "runtime/span/pass.h"
#include <math.h>
#include <string.h>

#define HEAP TL_SOURCE_BIT(TL_FROM_HEAP)
#define EXACT TL_SOURCE_BIT(TL_FROM_EXACT)

static const struct {
    const char *name;
    unsigned sources;
} passes[] = {
    [TL_FOR_NOTHING] = {TL_NO_PASS, 0},
    [TL_FOR_TIMING] = {TL_TIMED_PASS, ~(HEAP | EXACT)},
    [TL_FOR_HEAP] = {TL_HEAP_PASS, HEAP},
    [TL_FOR_EXACT] = {TL_EXACT_PASS, EXACT},
    [TL_FOR_LATENCY] = {TL_LATENCY_PASS, TL_SOURCE_BIT(TL_FROM_CLOCK)},
    [TL_FOR_SPANS] = {TL_SPANS_PASS, 0},
    [TL_FOR_SITES] = {TL_SITES_PASS, 0},
};

static const char *pass_of(const tl_metric *metric)
{
    for (size_t i = 0; metric->source != TL_FROM_RATIO && i < TL_COUNT(passes); i++)
        if (passes[i].sources & TL_SOURCE_BIT(metric->source))
            return passes[i].name;
    return NULL;
}

/* The rest are rare or coarse, so that most batches would show none of them. */
static bool flows_steadily(const tl_metric *metric)
{
    if (metric->source == TL_FROM_PERF)
        return metric->event.type != PERF_TYPE_SOFTWARE ||
               metric->event.config[0] <= PERF_COUNT_SW_TASK_CLOCK;
    return metric->source == TL_FROM_CLOCK || metric->source == TL_FROM_CPU_TIME;
}

static void describe(const tl_metrics *metrics, tl_reply *reply, tl_arena *arena)
{
    for (unsigned i = 0; i < metrics->count; i++) {
        tl_slot *slot = tl_shape_push(&tl_slot_shape, arena, &reply->slots);
        if (!slot)
            return;
        slot->about.name = tl_arena_copy(arena, metrics->at[i].name);
        tl_metric_describe(arena, &slot->about, metrics, i);
        slot->pass = pass_of(&metrics->at[i]);
        slot->hidden = i >= metrics->shown;
        slot->noisy = flows_steadily(&metrics->at[i]);
    }
}

int tl_gauge_open(tl_gauge *gauge, const tl_request *request, tl_reply *reply, tl_arena *arena,
                  tally_error *err)
{
    tl_gauge_close(gauge);
    while (!request->pass || strcmp(request->pass, passes[gauge->pass].name) != 0)
        if (++gauge->pass == TL_COUNT(passes))
            return tl_fail(err, ENOTSUP,
                           "the benchmark was built with tally " TL_VERSION ", which "
                           "lacks this pass; rebuild it with a newer one");
    tl_meter_options options = {.flags = TALLY_ALL_THREADS,
                                .skipped = ~passes[gauge->pass].sources,
                                .kernel = request->kernel,
                                .take_turns = true};
    gauge->meter = tl_meter_create(request->metrics, &options, err);
    if (!gauge->meter)
        return err->code;
    gauge->count = tl_meter_metrics(gauge->meter)->count;
    reply->turns = tl_meter_turns(gauge->meter);
    describe(tl_meter_metrics(gauge->meter), reply, arena);
    if (gauge->pass == TL_FOR_SITES)
        return tl_sites_prepare(err);
    return gauge->pass == TL_FOR_SPANS ? tl_spans_prepare(request->span_metrics, err) : 0;
}

void tl_gauge_close(tl_gauge *gauge)
{
    tally_meter_close(gauge->meter);
    memset(gauge, 0, sizeof *gauge);
}

/* Tells a pass's profiler what the work from now on weighs. */
static void weigh(const tl_gauge *gauge, int weight)
{
    if (gauge->pass == TL_FOR_EXACT)
        tl_exact_profile_weight(weight);
    else if (gauge->pass == TL_FOR_SPANS)
        tl_spans_bracket(weight != 0);
    else
        tl_sites_weigh(weight);
}

static bool has_profiler(const tl_gauge *gauge)
{
    return gauge->pass >= TL_FOR_EXACT;
}

/* The translator is told to look away meanwhile, so that our code is in no profile. */

void tl_gauge_start(tl_gauge *gauge)
{
    if (TL_LIKELY(!has_profiler(gauge))) {
        tl_meter_begin(gauge->meter, gauge->begin);
        return;
    }
    tl_exact_suspend();
    weigh(gauge, gauge->weight);
    tl_meter_begin(gauge->meter, gauge->begin);
    tl_exact_resume();
}

void tl_gauge_stop(tl_gauge *gauge)
{
    bool profiled = has_profiler(gauge);
    if (TL_UNLIKELY(profiled))
        tl_exact_suspend();
    tl_meter_end(gauge->meter, gauge->end);
    tl_meter_add(gauge->meter, gauge->begin, gauge->end, gauge->sum);
    gauge->stretches++;
    if (TL_UNLIKELY(profiled)) {
        weigh(gauge, 0);
        tl_exact_resume();
    }
}

void tl_gauge_clear(tl_gauge *gauge)
{
    memset(gauge->sum, 0, gauge->count * sizeof(tl_raw));
    gauge->stretches = gauge->loops = 0;
}

void tl_gauge_take(tl_gauge *gauge, double *totals, double *coverage)
{
    tally_value values[TALLY_MAX_METRICS];
    tl_meter_values(gauge->meter, gauge->sum, values, gauge->count);
    for (unsigned i = 0; i < gauge->count; i++) {
        totals[i] = values[i].real - (double)gauge->stretches * gauge->overhead[i] -
                    (double)gauge->loops * gauge->loop_overhead[i];
        if (coverage)
            coverage[i] = values[i].coverage;
    }
    tl_gauge_clear(gauge);
}

/* The mean of the middle half ignores interruptions, and sees between a coarse timer's steps. */
static double typical(double *costs, size_t count)
{
    tl_sort(costs, count);
    return tl_mean(costs + count / 4, count / 2);
}

void tl_gauge_calibrate(tl_gauge *gauge, void (*empty_stretch)(void *ctx), void *ctx)
{
    enum { ROUNDS = 48 };
    const tl_metrics *metrics = tl_meter_metrics(gauge->meter);
    size_t rounds = gauge->pass == TL_FOR_EXACT ? 4 : ROUNDS; /* its counts do not vary */
    double found[TALLY_MAX_METRICS] = {0}, totals[ROUNDS][TALLY_MAX_METRICS];
    for (unsigned turn = 0; turn < tl_meter_turns(gauge->meter); turn++) {
        tl_meter_turn(gauge->meter, turn);
        for (size_t round = 0; round < rounds; round++) {
            empty_stretch(ctx);
            tl_gauge_take(gauge, totals[round], NULL);
        }
        for (unsigned i = 0; i < gauge->count; i++) {
            double costs[ROUNDS];
            size_t known = 0;
            for (size_t round = 0; round < rounds; round++)
                if (!isnan(totals[round][i]))
                    costs[known++] = totals[round][i];
            if (known > 1 && (flows_steadily(&metrics->at[i]) || gauge->pass == TL_FOR_EXACT))
                found[i] = typical(costs, known);
        }
    }
    memcpy(gauge->overhead, found, sizeof found);
}
