/* A meter's life: opening its sources, following a fork, and closing. */
#include "runtime/meter/source.h"
#include "runtime/process/own_stack.h"
#include <string.h>

static const tl_source *const sources[TL_SOURCES] = {
    [TL_FROM_USER] = &tl_user_source,   [TL_FROM_RUSAGE] = &tl_rusage_source,
    [TL_FROM_HEAP] = &tl_heap_source,   [TL_FROM_EXACT] = &tl_exact_source,
    [TL_FROM_PERF] = &tl_perf_source,   [TL_FROM_CPU_TIME] = &tl_cpu_time_source,
    [TL_FROM_CLOCK] = &tl_clock_source, [TL_FROM_SIMULATOR] = &tl_simulator_source,
};

static void chain_metrics(tally_meter *meter)
{
    memset(meter->first, TALLY_MAX_METRICS, sizeof meter->first);
    for (unsigned i = meter->metrics.count; i-- > 0;) {
        tl_source_id source = meter->metrics.at[i].source;
        if (source != TL_FROM_RATIO) {
            meter->next[i] = meter->first[source];
            meter->first[source] = (uint8_t)i;
        }
    }
}

static int open_source(tally_meter *meter, tl_source_id source, tally_error *err)
{
    if (meter->first[source] == TALLY_MAX_METRICS)
        return 0;
    if (meter->options.skipped & TL_SOURCE_BIT(source))
        return tl_meter_lose_all(meter, source, "it is measured in another pass");
    meter->opened |= TL_SOURCE_BIT(source);
    int status = sources[source]->open(meter, err);
    return meter->arena.failed ? tl_no_memory(err) : status;
}

/* A source that fails in a forked child is still sampled, so that its readings show the failure. */
static void list_samplers(tally_meter *meter)
{
    meter->sampler_count = 0;
    for (tl_source_id source = 0; source < TL_SOURCES; source++) {
        TL_EACH_METRIC(metric, meter, source)
            meter->sampled |= metric->active ? TL_SOURCE_BIT(source) : 0;
        if (meter->sampled & TL_SOURCE_BIT(source))
            meter->samplers[meter->sampler_count++] = sources[source]->sample;
    }
}

static void settle_ratios(tl_metrics *metrics)
{
    for (tl_metric *ratio = metrics->at; ratio < metrics->at + metrics->shown; ratio++) {
        if (ratio->source != TL_FROM_RATIO)
            continue;
        const tl_metric *top = &metrics->at[ratio->numerator];
        const tl_metric *bottom = &metrics->at[ratio->denominator];
        /* A ratio of a simulated figure belongs to the same model. */
        const tl_metric *modelled = top->traits->simulated ? top : bottom;
        if (top->active && bottom->active && modelled->traits->simulated)
            tl_metric_serve(ratio, modelled->how, modelled->scope, NULL);
        else if (top->active && bottom->active)
            tl_metric_serve(ratio, "derived", top->scope, NULL);
        else
            tl_metric_lose(ratio, "%s", top->active ? bottom->why : top->why);
    }
}

static int open_sources(tally_meter *meter, tally_error *err)
{
    /* perf goes first, since it may hand a metric over to rusage. */
    chain_metrics(meter);
    int status = open_source(meter, TL_FROM_PERF, err);
    chain_metrics(meter);
    for (tl_source_id source = 0; source < TL_SOURCES && !status; source++)
        if (source != TL_FROM_PERF)
            status = open_source(meter, source, err);
    if (status)
        return status;
    settle_ratios(&meter->metrics);
    list_samplers(meter);
    for (unsigned i = 0; i < meter->metrics.shown; i++)
        if (!meter->metrics.at[i].active && tl_meter_has(meter, TALLY_REQUIRE))
            return tl_fail(err, ENOTSUP, "'%s' is missing: %s", meter->metrics.at[i].name,
                           meter->metrics.at[i].why);
    return 0;
}

static int set_up(tally_meter *meter, const char *list, tally_error *err)
{
    unsigned known = TALLY_ALL_THREADS | TALLY_PINNED | TALLY_NO_SYSCALL | TALLY_REQUIRE;
    if (meter->options.flags & ~known)
        return tl_fail(err, EINVAL, "unknown meter flags %#x; this is tally " TL_VERSION,
                       meter->options.flags & ~known);
    meter->owner = tl_identity_get();
    meter->read = tl_meter_read_all;
    int status = tl_metrics_parse(&meter->metrics, list, err);
    return status ? status : open_sources(meter, err);
}

tally_meter *tl_meter_create(const char *list, const tl_meter_options *options, tally_error *err)
{
    TL_KEEP_ERRNO;
    if (err)
        *err = (tally_error){0};
    tally_meter *meter = tl_map(sizeof *meter);
    if (!meter) {
        (void)tl_no_memory(err);
        return NULL;
    }
    meter->options = *options;
    if (set_up(meter, list, err) != 0) {
        tally_meter_close(meter);
        return NULL;
    }
    /* A rehearsal takes our own page faults before the user's first interval. */
    tally_value values[TALLY_MAX_METRICS];
    tally_meter_reset(meter);
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
    tally_meter_reset(meter);
    return meter;
}

tally_meter *tally_meter_open(const char *metrics, unsigned flags, tally_error *err)
{
    return tl_meter_create(metrics, &(tl_meter_options){.flags = flags}, err);
}

static void reopen_sources(void *its_meter)
{
    TL_KEEP_ERRNO;
    tally_meter *meter = its_meter;
    meter->owner = tl_identity_get();
    for (tl_source_id source = 0; source < TL_SOURCES; source++) {
        meter->lapses[source]++;
        if (meter->opened & TL_SOURCE_BIT(source) && sources[source]->reopen)
            sources[source]->reopen(meter);
    }
    settle_ratios(&meter->metrics);
    list_samplers(meter);
}

/* The parent's pages are gone, so this must be done even if there is no stack of ours for it. */
void tl_meter_follow_fork(tally_meter *meter)
{
    if (!tl_on_own_stack(TL_STACK_USUAL, reopen_sources, meter))
        reopen_sources(meter);
}

void tally_meter_close(tally_meter *meter)
{
    TL_KEEP_ERRNO;
    if (!meter)
        return;
    for (tl_source_id source = 0; source < TL_SOURCES; source++)
        if (meter->state[source] && sources[source]->close)
            sources[source]->close(meter);
    tl_arena_free(&meter->arena);
    tl_unmap(meter, sizeof *meter);
}

static const tl_metric *shown(const tally_meter *meter, size_t index)
{
    return index < tally_meter_count(meter) ? &meter->metrics.at[index] : NULL;
}

const tl_metrics *tl_meter_metrics(const tally_meter *meter)
{
    return &meter->metrics;
}

size_t tally_meter_count(const tally_meter *meter)
{
    return meter ? meter->metrics.shown : 0;
}

const char *tally_meter_name(const tally_meter *meter, size_t index)
{
    const tl_metric *metric = shown(meter, index);
    return metric ? metric->name : NULL;
}

const char *tally_meter_unit(const tally_meter *meter, size_t index)
{
    const tl_metric *metric = shown(meter, index);
    return metric ? metric->unit : NULL;
}

const char *tally_meter_scope(const tally_meter *meter, size_t index)
{
    const tl_metric *metric = shown(meter, index);
    return !metric ? NULL : metric->scope[0] ? metric->scope : tl_meter_subject(meter);
}

const char *tally_meter_how(const tally_meter *meter, size_t index)
{
    const tl_metric *metric = shown(meter, index);
    return metric ? metric->how : NULL;
}

const char *tl_meter_why(const tally_meter *meter, unsigned index)
{
    const tl_metric *metric = &meter->metrics.at[index];
    return metric->active ? metric->why_last : metric->why;
}

const char *tally_meter_why(const tally_meter *meter, size_t index)
{
    return shown(meter, index) ? tl_meter_why(meter, (unsigned)index) : NULL;
}
