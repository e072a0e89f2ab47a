#include "core/run/merge/runs.h"

#include "core/base/sort.h"
#include "core/base/strings.h"
#include "core/json/write.h"
#include "core/run/baseline.h"
#include "core/run/merge/fields.h"
#include "core/run/merge/spans.h"
#include "core/run/sites.h"
#include <math.h>

typedef struct digested_run {
    const tl_run *run;
    uint64_t digest;
} digested_run;

static int by_digest(const void *left, const void *right, TL_UNUSED const void *context)
{
    return TL_ORDER(((const digested_run *)left)->digest, ((const digested_run *)right)->digest);
}

/* Sums of fractions round, and lists keep the order of arrival. Taking the runs in an order that
 * comes from their contents makes both the same every time. */
static digested_run *in_fixed_order(tl_arena *arena, const tl_run *runs, size_t count)
{
    digested_run *order = tl_arena_alloc(arena, count, sizeof *order);
    tl_text json = {0};
    for (size_t i = 0; order && i < count; i++) {
        tl_run part = runs[i];
        part.stacks.cpu = part.stacks.wall = NULL; /* they are long, and are sorted anyway */
        tl_text_truncate(&json, 0);
        if (count > 1)
            tl_json_write(&json, &tl_run_shape, &part);
        order[i].run = &runs[i];
        order[i].digest = tl_hash_bytes(0, json.bytes, json.length);
    }
    arena->failed |= json.failed;
    tl_text_free(&json);
    if (order)
        tl_merge_sort(arena, order, count, sizeof *order, by_digest, NULL);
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
        known->coverage = tl_merge_number(TL_LEAST, known->coverage, metric->coverage);
        known->low = known->high = NAN;
        known->unsteady = known->unsteady ? known->unsteady : metric->unsteady;
    }
}

static void settle_ratios(const tl_run *run, const tl_amounts *amounts)
{
    TL_EACH(amount, amounts) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, amount->name);
        if (!metric || !metric->numerator)
            continue;
        double bottom = tl_amount_of(amounts, metric->denominator);
        amount->value = bottom > 0 ? tl_amount_of(amounts, metric->numerator) / bottom : NAN;
    }
}

/* A ratio means nothing if a run added to only one of its halves. */
static void drop_lopsided_ratios(tl_run *into, const tl_run *from)
{
    TL_EACH(metric, &into->metrics) {
        tl_amount *total = TL_FIND(&into->totals, metric->name);
        if (total && metric->numerator &&
            isnan(tl_amount_of(&from->totals, metric->numerator)) !=
                isnan(tl_amount_of(&from->totals, metric->denominator))) {
            total->value = NAN;
            metric->missing = metric->missing ? metric->missing : TL_LOPSIDED_RATIO;
        }
    }
}

static int by_cost(const void *left, const void *right, TL_UNUSED const void *context)
{
    const tl_run_cost *a = left, *b = right;
    int order = TL_ORDER(b->instructions, a->instructions);
    order = order ? order : tl_compare_text(a->name, b->name);
    order = order ? order : tl_compare_text(a->module, b->module);
    order = order ? order : tl_compare_text(a->file, b->file);
    return order ? order : TL_ORDER(a->line, b->line);
}

/* Adds all but the spans and the stacks. `tasks` counts those in the timeline so far. */
static void add_run(tl_merger *merger, tl_run *into, const tl_run *from, bool first,
                    uint64_t *tasks)
{
    tl_run_profile *profile = &into->profile;
    size_t events = profile->timeline ? profile->timeline->events.count : 0;
    bool had_code = into->exact && into->exact->functions.count;
    add_metrics(into, from);
    tl_merge_fields(merger, &tl_run_shape, into, from, first);
    if (into->exact && from->exact && from->exact->functions.count)
        into->exact->paths =
            had_code ? tl_paths_combine(&into->arena, into->exact->paths, from->exact->paths, false)
                     : from->exact->paths;
    tl_baseline_merge(&into->arena, &profile->cpu_baseline, &from->profile.cpu_baseline);
    for (uint64_t earlier = *tasks; profile->timeline && events < profile->timeline->events.count;
         events++) {
        uint64_t *task = &profile->timeline->events.items[events].task;
        *task += *task ? earlier : 0;
        *tasks = TL_MAX(*tasks, *task);
    }
}

void tl_run_merge(tl_run *into, const tl_run *runs, size_t count)
{
    tl_arena *arena = &into->arena;
    const digested_run *order = in_fixed_order(arena, runs, count);
    tl_run_stacks *stacks = tl_arena_alloc(arena, count, sizeof *stacks);
    tl_merger merger = {.index.arena = arena, .run = into};
    tl_span_merger spans = {.arena = arena};
    uint64_t tasks = 0;
    for (size_t i = 0; i < count && !arena->failed; i++) {
        const tl_run_profile *from = &order[i].run->profile;
        add_run(&merger, into, order[i].run, i == 0, &tasks);
        tl_merger_add(&spans, &from->spans);
        stacks[i] = order[i].run->stacks;
        /* A run leaves out the spans of its only thread, which stops being the only one. */
        if (count > 1 && from->threads.count == 1 && !from->threads.items[0].spans.count &&
            !arena->failed) {
            tl_span_merger brief = {.arena = arena, .brief = true};
            tl_merger_add(&brief, &from->spans);
            into->profile.threads.items[into->profile.threads.count - 1].spans = brief.spans;
        }
    }
    if (arena->failed)
        return;
    settle_ratios(into, &into->totals);
    for (size_t i = 0; i < count; i++)
        drop_lopsided_ratios(into, &runs[i]);
    TL_EACH(task, &into->profile.flow.tasks)
        settle_ratios(into, &task->metrics);
    tl_spans_settle(&spans.spans);
    into->profile.spans = spans.spans;
    tl_stacks_merge(arena, &into->stacks, stacks, count);
    if (into->exact) {
        TL_SORT(arena, &into->exact->functions, by_cost);
        TL_SORT(arena, &into->exact->lines, by_cost);
    }
}

static int by_size(const void *left, const void *right, TL_UNUSED const void *context)
{
    return TL_ORDER(((const tl_run_size_class *)left)->up_to,
                    ((const tl_run_size_class *)right)->up_to);
}

static int by_name(const void *left, const void *right, TL_UNUSED const void *context)
{
    return strcmp(((const tl_run_pool *)left)->name, ((const tl_run_pool *)right)->name);
}

static void set_aside_if_missing(tl_run_cpu **part, tl_run_cpu **missing)
{
    if (*part && (*part)->missing) {
        *missing = *part;
        *part = NULL;
    }
}

/* Runs share neither a clock nor threads, so a sum has no slices. */
static void settle_times(tl_run_cpu *sum)
{
    if (!sum)
        return;
    TL_EACH(stack, &sum->stacks)
        stack->slices = (tl_reals){0};
    tl_sites_settle(&sum->stacks);
}

/* A part that is missing is left out, unless all are. Only the largest heap was at its peak. */
void tl_stacks_merge(tl_arena *arena, tl_run_stacks *into, const tl_run_stacks *all, size_t count)
{
    tl_merger merger = {.index.arena = arena};
    tl_run_stacks sum = {0}, missing = {0};
    size_t largest_from = 0, largest_to = 0; /* its sites */
    for (size_t i = 0; i < count && !arena->failed; i++) {
        tl_run_stacks part = all[i];
        if (part.heap && part.heap->missing) {
            missing.heap = part.heap;
            part.heap = NULL;
        }
        set_aside_if_missing(&part.cpu, &missing.cpu);
        set_aside_if_missing(&part.wall, &missing.wall);
        if (part.heap &&
            (!sum.heap || part.heap->peak_bytes > fmax(sum.heap->peak_bytes, -INFINITY))) {
            largest_from = sum.heap ? sum.heap->sites.count : 0;
            largest_to = largest_from + part.heap->sites.count;
        }
        tl_merge_fields(&merger, &tl_stacks_shape, &sum, &part, i == 0);
    }
    if (sum.heap) {
        for (size_t i = 0; i < sum.heap->sites.count; i++)
            if (i < largest_from || i >= largest_to)
                sum.heap->sites.items[i].peak_bytes = 0;
        TL_SORT(arena, &sum.heap->sizes, by_size);
        TL_SORT(arena, &sum.heap->pools, by_name);
        tl_sites_settle(&sum.heap->sites);
    }
    settle_times(sum.cpu);
    settle_times(sum.wall);
    missing.heap = sum.heap ? NULL : missing.heap;
    missing.cpu = sum.cpu ? NULL : missing.cpu;
    missing.wall = sum.wall ? NULL : missing.wall;
    tl_merge_fields(&merger, &tl_stacks_shape, &sum, &missing, false);
    *into = sum;
}
