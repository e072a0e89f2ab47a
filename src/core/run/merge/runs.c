#include "core/run/merge/runs.h"

#include "core/base/strings.h"
#include "core/json/write.h"
#include "core/run/baseline.h"
#include "core/run/merge/flow.h"
#include "core/run/merge/spans.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct ranked {
    const tl_run *run;
    uint64_t digest;
} ranked;

static int by_digest(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    return (a->digest > b->digest) - (a->digest < b->digest);
}

/* Sums of fractions round, and lists keep the order of arrival. Taking the runs in an order that
 * comes from their contents makes both the same every time. */
static ranked *in_fixed_order(tl_arena *arena, const tl_run *runs, size_t count)
{
    ranked *order = tl_arena_alloc(arena, count, sizeof *order);
    tl_text json = {0};
    for (size_t i = 0; order && i < count; i++) {
        tl_run part = runs[i];
        part.stacks = (tl_run_stacks){0};
        tl_text_truncate(&json, 0);
        tl_json_write(&json, &tl_run_shape, &part);
        order[i].run = &runs[i];
        order[i].digest = tl_hash_bytes(0, json.bytes, json.length);
    }
    arena->failed |= json.failed;
    tl_text_free(&json);
    if (order)
        qsort(order, count, sizeof *order, by_digest);
    return order;
}

static void add_metrics(tl_run *into, const tl_run *from)
{
    TL_EACH(metric, &from->metrics) {
        tl_run_metric *known = TL_FIND(&into->metrics, metric->name);
        if (!known) {
            TL_APPEND(&into->arena, &into->metrics, *metric);
            continue;
        }
        known->missing = known->missing ? known->missing : metric->missing;
        if (isnan(known->coverage) || metric->coverage < known->coverage)
            known->coverage = metric->coverage;
        known->low = known->high = NAN;
        known->unsteady = known->unsteady ? known->unsteady : metric->unsteady;
    }
}

static void add_totals(tl_run *into, const tl_run *from)
{
    TL_EACH(total, &from->totals) {
        const tl_run_metric *metric = TL_FIND(&into->metrics, total->name);
        tl_amount *sum = TL_FIND(&into->totals, total->name);
        if (!sum)
            TL_APPEND(&into->arena, &into->totals, *total);
        else if (!metric || !metric->peak || isnan(sum->value) || isnan(total->value))
            sum->value += total->value;
        else
            sum->value = TL_MAX(sum->value, total->value);
    }
}

static void settle_ratios(tl_run *run)
{
    TL_EACH(total, &run->totals) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, total->name);
        if (!metric || !metric->numerator || !metric->denominator)
            continue;
        double bottom = tl_run_total(run, metric->denominator);
        total->value = bottom > 0 ? tl_run_total(run, metric->numerator) / bottom : NAN;
    }
}

/* A run leaves out the spans of its only thread, which stops being the only one. */
static void add_profile(tl_run *into, const tl_run_profile *from, bool alone)
{
    tl_run_profile *profile = &into->profile;
    TL_EACH(thread, &from->threads) {
        tl_run_thread copy = *thread;
        if (!alone && from->threads.count == 1 && !copy.spans.count) {
            tl_span_merger brief = {.arena = &into->arena, .brief = true};
            tl_merger_add(&brief, &from->spans);
            copy.spans = brief.spans;
        }
        TL_APPEND(&into->arena, &profile->threads, copy);
    }
    profile->span_sample = TL_MAX(profile->span_sample, from->span_sample);
    if (!profile->span_overhead.count)
        profile->span_overhead = from->span_overhead;
    tl_baseline_merge(&into->arena, &profile->cpu_baseline, &from->cpu_baseline);
    tl_flow_merge(&into->arena, &profile->flow, &from->flow);
    tl_timeline_merge(&into->arena, &profile->timeline, from->timeline);
}

static void add_warnings(tl_run *into, const tl_strings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        if (!tl_list_find(&into->warnings, sizeof *warnings->items, warnings->items[i]))
            TL_APPEND(&into->arena, &into->warnings, warnings->items[i]);
}

void tl_run_merge(tl_run *into, const tl_run *runs, size_t count)
{
    tl_arena *arena = &into->arena;
    const ranked *order = in_fixed_order(arena, runs, count);
    tl_run_stacks *stacks = tl_arena_alloc(arena, count, sizeof *stacks);
    if (!order || !stacks)
        return;
    tl_span_merger merger = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const tl_run *from = order[i].run;
        add_metrics(into, from);
        add_totals(into, from);
        add_profile(into, &from->profile, count == 1);
        tl_merger_add(&merger, &from->profile.spans);
        stacks[i] = from->stacks;
        add_warnings(into, &from->warnings);
    }
    settle_ratios(into);
    tl_spans_settle(&merger.spans);
    into->profile.spans = merger.spans;
    tl_stacks_merge(arena, &into->stacks, stacks, count);
}
