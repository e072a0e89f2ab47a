#include "measure/gbench/rows.h"

#include "core/stats/sample.h"
#include "measure/suite/counters.h"
#include <math.h>
#include <string.h>

typedef TL_LIST(tally_gbench_counter) counter_list;

/* The workers that make one repetition. */
typedef struct worker_share {
    const tl_trial *trial;
    size_t from, to;
    tl_arena *arena;
} worker_share;

const char *tl_perf_counter_metric(const char *name, tl_arena *arena)
{
    char *lower = tl_arena_alloc(arena, strlen(name) + 1, 1);
    for (size_t i = 0; lower && name[i]; i++)
        lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    return lower && tl_built_in_find(lower) ? lower : name;
}

/* A metric that the timed workers do not sample has one figure for all repetitions. */
static double cost_in(const worker_share *share, const char *metric)
{
    const tl_figure *figure = TL_FIND(&share->trial->result->per_step, metric);
    if (!figure || figure->samples.count != share->trial->calls.count)
        return figure ? figure->value : NAN;
    tl_reals costs = {figure->samples.items + share->from, .count = share->to - share->from};
    return tl_median_of(share->arena, &costs);
}

static double counter_in(const worker_share *share, const char *name, double step_ns)
{
    tl_reals values = {0};
    for (size_t i = share->from; i < share->to; i++) {
        const tl_call_report *call = &share->trial->calls.items[i];
        const tl_user_counter *counter = TL_FIND(&call->counters, name);
        if (counter)
            TL_APPEND(share->arena, &values,
                      tl_counter_value(counter, call, share->trial->listed->threads, step_ns));
    }
    return tl_median(values.items, values.count);
}

static void insert_by_name(tl_arena *arena, counter_list *list, tally_gbench_counter counter)
{
    if (TL_FIND(list, counter.name) || !TL_PUSH(arena, list))
        return;
    size_t at = list->count - 1;
    for (; at && strcmp(list->items[at - 1].name, counter.name) > 0; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = counter;
}

static void fill_repetition(tally_gbench_row *row, const worker_share *share,
                            const tally_gbench_family *family, const tl_gbench_settings *settings)
{
    const tl_call_report *call = &share->trial->calls.items[share->to - 1];
    double real_ns = cost_in(share, TL_METRIC_TIME), cpu_ns = cost_in(share, TL_METRIC_CPU_TIME);
    row->iterations = (int64_t)call->steps * row->threads;
    row->real_seconds = real_ns / 1e9 * (double)row->iterations;
    row->cpu_seconds = cpu_ns / 1e9 * (double)row->iterations;
    row->size = isnan(call->size) ? 0 : (int64_t)(call->size * (double)row->threads + 0.5);
    row->min_time = share->trial->listed->least_seconds;
    row->has_set_iterations = share->trial->pace.fixed_batch > 0;
    row->label = call->label ? call->label : "";
    counter_list counters = {0};
    double rate_ns = family->real_time || family->manual_time ? real_ns : cpu_ns;
    TL_EACH(counter, &call->counters)
        insert_by_name(share->arena, &counters,
                       (tally_gbench_counter){counter->name,
                                              counter_in(share, counter->name, rate_ns),
                                              (unsigned)counter->flags});
    TL_EACH(name, &settings->perf_counters) {
        double cost = cost_in(share, tl_perf_counter_metric(*name, share->arena));
        if (!isnan(cost))
            insert_by_name(share->arena, &counters,
                           (tally_gbench_counter){*name, cost, TALLY_COUNTER_PER_STEP});
    }
    row->counters = counters.items;
    row->counter_count = counters.count;
}

static double mean(TL_UNUSED const void *ctx, const double *values, size_t count)
{
    return tl_mean(values, count);
}

/* Each statistic is given a copy of its own, so this may sort it. */
static double median(TL_UNUSED const void *ctx, const double *values, size_t count)
{
    return tl_median((double *)values, count);
}

static double deviation(TL_UNUSED const void *ctx, const double *values, size_t count)
{
    return tl_stddev(values, count);
}

static double variation(TL_UNUSED const void *ctx, const double *values, size_t count)
{
    double middle = tl_mean(values, count);
    return middle != 0 ? tl_stddev(values, count) / middle : 0;
}

static double aggregate_counter(const tl_gbench_rows *rows, const char *name,
                                const tally_gbench_statistic *statistic, tl_arena *arena)
{
    tl_reals values = {0};
    TL_EACH(row, rows)
        for (size_t i = 0; i < row->counter_count; i++)
            if (strcmp(row->counters[i].name, name) == 0)
                TL_APPEND(arena, &values, row->counters[i].value);
    return values.count ? statistic->compute(statistic->ctx, values.items, values.count) : NAN;
}

/* An aggregate's iterations are its repetitions, and a percentage is not multiplied by them. */
static void add_aggregate(tl_instance_rows *rows, const tally_gbench_statistic *statistic,
                          tl_arena *arena)
{
    tally_gbench_row sum = rows->repetitions.items[0];
    tl_reals real = {0}, cpu = {0};
    TL_EACH(row, &rows->repetitions) {
        TL_APPEND(arena, &real, row->real_seconds / (double)row->iterations);
        TL_APPEND(arena, &cpu, row->cpu_seconds / (double)row->iterations);
        sum.label = strcmp(row->label, sum.label) == 0 ? sum.label : "";
    }
    counter_list counters = {0};
    for (size_t i = 0; i < sum.counter_count; i++)
        TL_APPEND(arena, &counters,
                  {sum.counters[i].name,
                   aggregate_counter(&rows->repetitions, sum.counters[i].name, statistic, arena),
                   sum.counters[i].flags});
    if (arena->failed)
        return;
    sum.kind = TALLY_GBENCH_AGGREGATE;
    sum.aggregate = statistic->name;
    sum.is_percentage = statistic->is_percentage;
    sum.repetition_index = TALLY_GBENCH_UNSET;
    sum.iterations = sum.repetitions;
    double scale = sum.is_percentage ? 1 : (double)sum.iterations;
    sum.real_seconds = scale * statistic->compute(statistic->ctx, real.items, real.count);
    sum.cpu_seconds = scale * statistic->compute(statistic->ctx, cpu.items, cpu.count);
    sum.counters = counters.items;
    TL_APPEND(arena, &rows->aggregates, sum);
}

tl_instance_rows tl_instance_rows_of(const tl_instance *instance, const tl_trial *trial,
                                     const tl_gbench_settings *settings, tl_arena *arena)
{
    static const tally_gbench_statistic usual[] = {{"mean", mean, NULL, false},
                                                   {"median", median, NULL, false},
                                                   {"stddev", deviation, NULL, false},
                                                   {"cv", variation, NULL, true}};
    tl_instance_rows rows = {.instance = instance};
    size_t workers = trial->calls.count, count = (size_t)instance->row.repetitions;
    bool ran = tl_trial_is_live(trial) && workers >= count;
    for (size_t i = 0; i < count; i++) {
        tally_gbench_row row = instance->row;
        row.repetition_index = (int64_t)i;
        if (ran) {
            worker_share share = {trial, i * workers / count, (i + 1) * workers / count, arena};
            fill_repetition(&row, &share, instance->family, settings);
        } else {
            const char *why = trial->result->error ? trial->result->error : trial->result->skipped;
            row.outcome = trial->result->skipped ? TALLY_GBENCH_SKIPPED : TALLY_GBENCH_FAILED;
            row.message = why ? why : "it was not timed";
        }
        TL_APPEND(arena, &rows.repetitions, row);
    }
    if (!ran || rows.repetitions.count < 2)
        return rows;
    for (size_t i = 0; i < TL_COUNT(usual); i++)
        add_aggregate(&rows, &usual[i], arena);
    for (size_t i = 0; i < instance->family->statistic_count; i++)
        add_aggregate(&rows, &instance->family->statistics[i], arena);
    return rows;
}
