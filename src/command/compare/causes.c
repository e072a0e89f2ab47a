/* Why a row is worse: the parts whose own costs rose most. */
#include "command/compare/gate.h"
#include "command/compare/subject.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CAUSES = 3, MOST_EXPLAINED = 100 };

/* A part must account for this much of all the rises. */
#define LEAST_SHARE 0.1

/* A part's time is noisy, so it must also have grown by this much of the whole. */
#define LEAST_GAIN_IN_TIME 0.02

/* A sampled site must have risen by this many of its 95% errors, since there are many sites. */
#define LEAST_ERRORS 1.5

typedef struct cause_part {
    const char *name;
    double old, new, error;
} cause_part;

typedef TL_LIST(cause_part) cause_parts;

typedef struct compared_side {
    const tl_run *run;
    const tl_subject *subject;
    bool is_new;
} compared_side;

static void add_part(tl_arena *arena, cause_parts *all, const compared_side *s, const char *name,
                     double cost, double error)
{
    double calls = s->subject->span ? s->subject->span->calls : 1;
    if (!isnan(cost) && calls > 0)
        TL_APPEND(arena, all,
                  {.name = name,
                   .old = s->is_new ? 0 : cost / calls,
                   .new = s->is_new ? cost / calls : 0,
                   .error = error > 0 ? error / calls : 0});
}

static void add_spans(tl_arena *arena, cause_parts *all, const compared_side *s, const char *metric)
{
    const tl_subject *subject = s->subject;
    const tl_run_spans *spans =
        subject->benchmark ? &subject->benchmark->profile.spans : &s->run->profile.spans;
    bool *within = tl_arena_alloc(arena, spans->count, sizeof *within);
    /* After a merge, only some of the calls may have measured this metric. */
    const tl_span_metric *own = subject->span ? TL_FIND(&subject->span->metrics, metric) : NULL;
    double share = own && own->uncounted > 0 ? 1 - own->uncounted / subject->span->calls : 1;
    for (size_t i = 0; within && share > 0 && i < spans->count; i++) {
        const tl_run_span *span = &spans->items[i];
        within[i] = !subject->span || strcmp(span->name, subject->name) == 0 ||
                    (span->parent >= 0 && within[span->parent]);
        if (within[i])
            add_part(arena, all, s, span->name, tl_span_self(span, metric) / share, 0);
    }
}

static void add_functions(tl_arena *arena, cause_parts *all, const compared_side *s,
                          const char *metric)
{
    const tl_run_code *code = s->subject->benchmark ? s->subject->benchmark->exact : s->run->exact;
    if (code && strcmp(metric, TL_METRIC_INSTRUCTIONS) != 0 && !tl_code_is_simulated(code))
        return;
    for (size_t i = 0; code && !s->subject->span && i < code->functions.count; i++)
        add_part(arena, all, s, tl_benchmark_behind(code->functions.items[i].name),
                 tl_cost_value(&code->functions.items[i], metric), 0);
}

/* Without its line, which an edit above it would move. */
static const char *site_name(tl_arena *arena, const tl_run_site *site, size_t most_frames)
{
    const char *name = "(unknown)";
    for (size_t i = 0; i < site->frames.count && i < most_frames; i++) {
        const char *function = tl_benchmark_behind(
            site->frames.items[i].function ? site->frames.items[i].function : "?");
        name = i ? tl_arena_format(arena, "%s ← %s", name, function) : function;
    }
    return name;
}

static bool is_within(const compared_side *s, const tl_run_site *site)
{
    return !site->pool &&
           (!s->subject->span || (site->span && !strcmp(site->span, s->subject->name)));
}

static void add_sites(tl_arena *arena, cause_parts *all, const compared_side *s, const char *metric)
{
    const tl_run_heap *heap = s->run->stacks.heap;
    const tl_run_sites *sites = s->subject->benchmark ? &s->subject->benchmark->sites
                                : heap                ? &heap->sites
                                                      : NULL;
    int field = tl_metric_traits(metric, NULL).field;
    for (size_t i = 0; sites && i < sites->count; i++) {
        const tl_run_site *site = &sites->items[i];
        double cost = field == TL_ALLOCS       ? site->allocs
                      : field == TL_PEAK_BYTES ? site->peak_bytes
                                               : site->bytes;
        if (is_within(s, site))
            add_part(arena, all, s, site_name(arena, site, 2), cost,
                     field == TL_ALLOCS ? site->allocs_error : site->bytes_error);
    }
}

static void add_samples(tl_arena *arena, cause_parts *all, const compared_side *s,
                        TL_UNUSED const char *metric)
{
    const tl_run_cpu *cpu = s->run->stacks.cpu;
    for (size_t i = 0; cpu && i < cpu->stacks.count; i++)
        if (is_within(s, &cpu->stacks.items[i]))
            add_part(arena, all, s, site_name(arena, &cpu->stacks.items[i], 1),
                     cpu->stacks.items[i].time, 0);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const cause_part *)a)->name, ((const cause_part *)b)->name);
}

static int by_rise(const void *a, const void *b)
{
    const cause_part *left = a, *right = b;
    double difference = (right->new - right->old) - (left->new - left->old);
    return difference != 0 ? (difference > 0) - (difference < 0) : by_name(a, b);
}

static void join_namesakes(cause_parts *all)
{
    size_t kept = 0;
    qsort(all->items, all->count, sizeof *all->items, by_name);
    for (size_t i = 1; i < all->count; i++) {
        if (by_name(&all->items[kept], &all->items[i]) != 0) {
            all->items[++kept] = all->items[i];
        } else {
            all->items[kept].old += all->items[i].old;
            all->items[kept].new += all->items[i].new;
            all->items[kept].error = hypot(all->items[kept].error, all->items[i].error);
        }
    }
    all->count = kept + 1;
}

/* Returns whether any part was only an estimate. */
static bool forget_noise(cause_parts *all)
{
    bool sampled = false;
    TL_EACH(one, all) {
        sampled |= one->error > 0;
        if (one->error > 0 && one->new - one->old < LEAST_ERRORS * one->error)
            one->new = one->old;
    }
    return sampled;
}

typedef void collector(tl_arena *arena, cause_parts *all, const compared_side *s,
                       const char *metric);

static void explain_by(tl_arena *arena, tl_change_row *row, const compared_side sides[2],
                       collector *collect, const char *kind, const char *metric, const char *unit)
{
    cause_parts all = {0};
    collect(arena, &all, &sides[0], metric);
    size_t old_parts = all.count;
    collect(arena, &all, &sides[1], metric);
    /* What only one side recorded is no change, unless the other side had no cost to record. */
    if (all.count == old_parts || (!old_parts && row->old != 0))
        return;
    join_namesakes(&all);
    if (forget_noise(&all) && !row->note)
        row->note = "its sites were sampled, so only large changes show; record with --heap=all";
    qsort(all.items, all.count, sizeof *all.items, by_rise);
    double rises = 0, old = 0, new = 0;
    TL_EACH(one, &all) {
        rises += fmax(one->new - one->old, 0);
        old += one->old;
        new += one->new;
    }
    for (size_t i = 0; i < all.count && i < MOST_CAUSES; i++) {
        tl_cause cause = {kind, all.items[i].name, unit, all.items[i].old, all.items[i].new};
        bool is_noise = !strcmp(unit, "ns") && all.count > 1 && old > 0 &&
                        cause.new / new - cause.old / old < LEAST_GAIN_IN_TIME;
        if (cause.new > cause.old && cause.new - cause.old >= LEAST_SHARE *rises && !is_noise)
            TL_APPEND(arena, &row->causes, cause);
    }
}

static bool is_worse(const tl_change_row *row)
{
    return row && tl_row_is(row, TL_WORSE);
}

static void explain_row(tl_comparison *comparison, tl_change_row *row, const compared_side sides[2])
{
    tl_arena *arena = &comparison->arena;
    const char *metric = row->metric;
    tl_attribution breakdown = tl_metric_traits(metric, NULL).breakdown;
    explain_by(arena, row, sides, add_spans, "span", metric, row->unit);
    if (breakdown == TL_BY_TRANSLATED_CODE) {
        /* Spans may have been timed and not counted, and no row for time will name them. */
        if (!row->causes.count && strcmp(metric, TL_METRIC_INSTRUCTIONS) == 0 &&
            !is_worse(tl_row_beside(comparison, row, TL_METRIC_TIME)))
            explain_by(arena, row, sides, add_spans, "span", TL_METRIC_TIME, "ns");
        explain_by(arena, row, sides, add_functions, "function", metric, row->unit);
    } else if (breakdown == TL_BY_CPU_SAMPLE) {
        explain_by(arena, row, sides, add_samples, "function", metric, row->unit);
    } else if (breakdown == TL_BY_ALLOCATION_SITE) {
        explain_by(arena, row, sides, add_sites, "site", metric, row->unit);
    }
}

void tl_compare_explain(tl_comparison *comparison, const tl_run *old, const tl_run *new)
{
    tl_subjects was = tl_subjects_of(&comparison->arena, old),
                is = tl_subjects_of(&comparison->arena, new);
    size_t explained = 0;
    TL_EACH(row, &comparison->rows) {
        const compared_side sides[2] = {{old, tl_subjects_find(&was, row->kind, row->name), false},
                                        {new, tl_subjects_find(&is, row->kind, row->name), true}};
        if (is_worse(row) && !tl_row_only_explains(row) && sides[0].subject && sides[1].subject &&
            explained++ < MOST_EXPLAINED)
            explain_row(comparison, row, sides);
    }
}
