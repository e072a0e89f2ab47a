#include "runtime/bench/stopwatch.h"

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
#define SIMULATOR TL_SOURCE_BIT(TL_FROM_SIMULATOR)
#define CPU_TIME TL_SOURCE_BIT(TL_FROM_CPU_TIME)

/* Hardware counters are not among these, since a second set would have to share the processor's. */
#define PER_THREAD (TL_SOURCE_BIT(TL_FROM_CLOCK) | CPU_TIME | HEAP | EXACT | SIMULATOR)

/* A metric belongs to the first of these that reads its source. */
static const struct {
    const char *name;
    tl_pass pass;
    unsigned sources;
} passes[] = {
    {TL_NO_PASS, TL_FOR_NOTHING, 0},
    {TL_TIMED_PASS, TL_FOR_TIMING, ~(HEAP | EXACT | SIMULATOR)},
    {TL_HEAP_PASS, TL_FOR_HEAP, HEAP},
    {TL_EXACT_PASS, TL_FOR_EXACT, EXACT},
    {TL_SIMULATED_PASS, TL_FOR_EXACT, EXACT | SIMULATOR},
    {TL_LATENCY_PASS, TL_FOR_LATENCY, TL_SOURCE_BIT(TL_FROM_CLOCK)},
    {TL_SPANS_PASS, TL_FOR_SPANS, 0},
    {TL_SITES_PASS, TL_FOR_SITES, 0},
};

static const char *pass_of(const tl_metric *metric)
{
    for (size_t i = 0; metric->source != TL_FROM_RATIO && i < TL_COUNT(passes); i++)
        if (passes[i].sources & TL_SOURCE_BIT(metric->source))
            return passes[i].name;
    return NULL;
}

/* Whether every batch has some of it. Other metrics are rare or coarse, and most batches show 0. */
static bool flows_steadily(const tl_metric *metric)
{
    if (metric->source == TL_FROM_PERF)
        return metric->event.type != PERF_TYPE_SOFTWARE ||
               metric->event.config[0] <= PERF_COUNT_SW_TASK_CLOCK;
    return metric->source == TL_FROM_CLOCK || metric->source == TL_FROM_CPU_TIME;
}

static void describe(const tl_metrics *metrics, tl_worker_reply *reply, tl_arena *arena)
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

int tl_stopwatch_open(tl_stopwatch *stopwatch, const tl_worker_request *request,
                      tl_worker_reply *reply, tl_arena *arena, tally_error *err)
{
    tl_stopwatch_close(stopwatch);
    size_t chosen = 0;
    while (!request->pass || strcmp(request->pass, passes[chosen].name) != 0)
        if (++chosen == TL_COUNT(passes))
            return tl_fail(err, ENOTSUP,
                           "the benchmark was built with tally " TL_VERSION ", which "
                           "lacks this pass; rebuild it with a newer one");
    stopwatch->pass = passes[chosen].pass;
    stopwatch->sources = passes[chosen].sources;
    tl_meter_options options = {.flags = TALLY_ALL_THREADS,
                                .skipped = ~stopwatch->sources,
                                .kernel = request->kernel,
                                .take_turns = true};
    if (request->thread_cpu_time && stopwatch->pass == TL_FOR_TIMING &&
        tl_list_draws_on(request->metrics, TL_FROM_CPU_TIME)) {
        options.skipped |= CPU_TIME;
        stopwatch->cpu_meter = tl_meter_create(TL_METRIC_CPU_TIME, &(tl_meter_options){0}, err);
        if (!stopwatch->cpu_meter)
            return err->code;
    }
    stopwatch->meter = tl_meter_create(request->metrics, &options, err);
    if (!stopwatch->meter)
        return err->code;
    tl_text_put(&stopwatch->metric_list, request->metrics);
    stopwatch->count = tl_meter_metrics(stopwatch->meter)->count;
    reply->turns = tl_meter_turns(stopwatch->meter);
    describe(tl_meter_metrics(stopwatch->meter), reply, arena);
    if (stopwatch->pass == TL_FOR_SITES)
        return tl_sites_prepare(err);
    return stopwatch->pass == TL_FOR_SPANS ? tl_spans_prepare(request->span_metrics, err) : 0;
}

int tl_stopwatch_open_for_thread(tl_stopwatch *stopwatch, const tl_stopwatch *whole,
                                 tally_error *err)
{
    *stopwatch = (tl_stopwatch){.count = whole->count, .pass = whole->pass, .of_one_thread = true};
    tl_meter_options options = {.skipped = ~(whole->sources & PER_THREAD)};
    stopwatch->meter = tl_meter_create(tl_text_string(&whole->metric_list), &options, err);
    return stopwatch->meter ? 0 : err->code;
}

bool tl_stopwatch_is_per_thread(const tl_stopwatch *stopwatch, unsigned slot)
{
    const tl_metric *metric = &tl_meter_metrics(stopwatch->meter)->at[slot];
    return (TL_SOURCE_BIT(metric->source) & PER_THREAD) && !metric->traits->peak;
}

void tl_stopwatch_close(tl_stopwatch *stopwatch)
{
    tl_text_free(&stopwatch->metric_list);
    tally_meter_close(stopwatch->cpu_meter);
    tally_meter_close(stopwatch->meter);
    memset(stopwatch, 0, sizeof *stopwatch);
}

/* Tells a pass's profiler what the work from now on weighs. */
static void weigh(const tl_stopwatch *stopwatch, int weight)
{
    if (stopwatch->of_one_thread)
        return;
    if (stopwatch->pass == TL_FOR_EXACT)
        tl_exact_profile_weight(weight);
    else if (stopwatch->pass == TL_FOR_SPANS)
        tl_spans_bracket(weight != 0);
    else
        tl_sites_weigh(weight);
}

static bool has_profiler(const tl_stopwatch *stopwatch)
{
    return stopwatch->pass >= TL_FOR_EXACT;
}

/* Here and in tl_stopwatch_stop, the translator's counting is suspended, so that our own code is in
 * no profile. */
void tl_stopwatch_start(tl_stopwatch *stopwatch)
{
    if (TL_LIKELY(!has_profiler(stopwatch))) {
        if (stopwatch->cpu_meter)
            tl_meter_begin(stopwatch->cpu_meter, &stopwatch->cpu_begin);
        tl_meter_begin(stopwatch->meter, stopwatch->begin);
        return;
    }
    tl_exact_suspend();
    weigh(stopwatch, stopwatch->weight);
    tl_meter_begin(stopwatch->meter, stopwatch->begin);
    tl_exact_resume();
}

void tl_stopwatch_stop(tl_stopwatch *stopwatch)
{
    bool profiled = has_profiler(stopwatch);
    if (TL_UNLIKELY(profiled))
        tl_exact_suspend();
    tl_meter_end(stopwatch->meter, stopwatch->end);
    if (stopwatch->cpu_meter) {
        tl_meter_end(stopwatch->cpu_meter, &stopwatch->cpu_end);
        tl_meter_add(stopwatch->cpu_meter, &stopwatch->cpu_begin, &stopwatch->cpu_end,
                     &stopwatch->cpu_sum);
    }
    tl_meter_add(stopwatch->meter, stopwatch->begin, stopwatch->end, stopwatch->sum);
    stopwatch->intervals++;
    if (TL_UNLIKELY(profiled)) {
        weigh(stopwatch, 0);
        tl_exact_resume();
    }
}

void tl_stopwatch_clear(tl_stopwatch *stopwatch)
{
    memset(stopwatch->sum, 0, stopwatch->count * sizeof(tl_raw));
    memset(stopwatch->replacements, 0, stopwatch->count * sizeof(double));
    stopwatch->cpu_sum = (tl_raw){0};
    stopwatch->intervals = stopwatch->loops = stopwatch->replaced = 0;
}

void tl_stopwatch_take(tl_stopwatch *stopwatch, double *totals, double *coverage)
{
    tally_value values[TALLY_MAX_METRICS];
    tl_meter_values(stopwatch->meter, stopwatch->sum, values, stopwatch->count);
    for (unsigned i = 0; i < stopwatch->count; i++) {
        const tl_metric *metric = &tl_meter_metrics(stopwatch->meter)->at[i];
        if (stopwatch->cpu_meter && metric->source == TL_FROM_CPU_TIME)
            tl_meter_values(stopwatch->cpu_meter, &stopwatch->cpu_sum, &values[i], 1);
        totals[i] = values[i].real - (double)stopwatch->intervals * stopwatch->overhead[i] -
                    (double)stopwatch->loops * stopwatch->loop_overhead[i];
        if (stopwatch->replaced >> i & 1)
            totals[i] = stopwatch->replacements[i];
        if (stopwatch->threads && !metric->traits->peak)
            totals[i] /= stopwatch->threads;
        if (coverage)
            coverage[i] = values[i].coverage;
    }
    tl_stopwatch_clear(stopwatch);
}

/* The mean of the middle half ignores interruptions, and sees between a coarse timer's steps. */
static double typical(double *costs, size_t count)
{
    tl_sort(costs, count);
    return tl_mean(costs + count / 4, count / 2);
}

void tl_stopwatch_calibrate(tl_stopwatch *stopwatch, void (*empty_interval)(void *ctx), void *ctx)
{
    enum { ROUNDS = 48 };
    const tl_metrics *metrics = tl_meter_metrics(stopwatch->meter);
    size_t rounds = stopwatch->sources == EXACT ? 4 : ROUNDS; /* exact counts do not vary */
    double found[TALLY_MAX_METRICS] = {0}, totals[ROUNDS][TALLY_MAX_METRICS];
    for (unsigned turn = 0; turn < tl_meter_turns(stopwatch->meter); turn++) {
        tl_meter_turn(stopwatch->meter, turn);
        for (size_t round = 0; round < rounds; round++) {
            empty_interval(ctx);
            tl_stopwatch_take(stopwatch, totals[round], NULL);
        }
        for (unsigned i = 0; i < stopwatch->count; i++) {
            double costs[ROUNDS];
            size_t known = 0;
            for (size_t round = 0; round < rounds; round++)
                if (!isnan(totals[round][i]))
                    costs[known++] = totals[round][i];
            if (known > 1 && (flows_steadily(&metrics->at[i]) || stopwatch->pass == TL_FOR_EXACT))
                found[i] = typical(costs, known);
        }
    }
    memcpy(stopwatch->overhead, found, sizeof found);
}
