#include "core/run/sites.h"

#include "core/base/sort.h"
#include "core/base/strings.h"
#include "core/run/merge/fields.h"
#include "core/stats/arithmetic.h"
#include "core/stats/sample.h"
#include <math.h>
#include <stdlib.h>

enum { WHOLE_STACKS = 2000, TRIMMED_DEPTH = 3 };

static int compare_frames(const tl_run_frame *a, const tl_run_frame *b)
{
    int order = TL_ORDER(a->line, b->line);
    order = order ? order : tl_frame_compare_functions(a, b);
    order = order ? order : tl_compare_text(a->file, b->file);
    order = order ? order : tl_compare_text(a->address, b->address);
    return order ? order : a->inlined - b->inlined;
}

int tl_site_compare(const tl_run_site *a, const tl_run_site *b)
{
    int order = TL_ORDER(a->frames.count, b->frames.count);
    for (size_t i = 0; i < a->frames.count && !order; i++)
        order = compare_frames(&a->frames.items[i], &b->frames.items[i]);
    order = order ? order : tl_compare_text(a->span, b->span);
    order = order ? order : tl_compare_text(a->pool, b->pool);
    order = order ? order : tl_compare_text(a->state, b->state);
    order = order ? order : tl_compare_text(a->call, b->call);
    order = order ? order : tl_compare_text(a->thread, b->thread);
    order = order ? order : a->idle - b->idle;
    return order ? order : a->truncated - b->truncated;
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

/* Errors add in quadrature, which rounds, so equal sites need an order too. */
static int by_identity(const void *left, const void *right)
{
    const tl_run_site *a = left, *b = right;
    int order = tl_site_compare(a, b);
    order = order ? order : TL_ORDER(or_zero(a->allocs_error), or_zero(b->allocs_error));
    return order ? order : TL_ORDER(or_zero(a->bytes_error), or_zero(b->bytes_error));
}

static int by_cost(const void *left, const void *right)
{
    const tl_run_site *a = left, *b = right;
    int order = TL_ORDER(or_zero(b->time), or_zero(a->time));
    order = order ? order : TL_ORDER(or_zero(b->allocs), or_zero(a->allocs));
    order = order ? order : TL_ORDER(or_zero(b->bytes), or_zero(a->bytes));
    return order ? order : tl_site_compare(a, b);
}

static void add_error(double *into, double from)
{
    if (!isnan(from))
        *into = isnan(*into) ? from : tl_sqrt(*into * *into + from * from);
}

static void add_site(tl_run_site *into, const tl_run_site *from)
{
    tl_merge_fields(&(tl_merger){0}, &tl_site_shape, into, from, false); /* it allocates nothing */
    add_error(&into->allocs_error, from->allocs_error);
    add_error(&into->bytes_error, from->bytes_error);
    into->slices = (tl_reals){0}; /* they no longer add up to its time */
}

void tl_sites_settle(tl_run_sites *sites)
{
    if (!sites->count)
        return;
    tl_run_site *last = sites->items;
    qsort(sites->items, sites->count, sizeof *last, by_identity);
    for (const tl_run_site *site = last + 1; site < sites->items + sites->count; site++) {
        if (tl_site_compare(last, site) == 0)
            add_site(last, site);
        else
            *++last = *site;
    }
    sites->count = (size_t)(last - sites->items) + 1;
    qsort(sites->items, sites->count, sizeof *last, by_cost);
}

static double figure_at(const tl_run_site *site, size_t offset)
{
    return or_zero(*(const double *)(const void *)((const char *)site + offset));
}

void tl_sites_trim(tl_arena *arena, tl_run_sites *sites, size_t limit)
{
    static const size_t figures[] = {
        offsetof(tl_run_site, bytes), offsetof(tl_run_site, peak_bytes),
        offsetof(tl_run_site, leaked_bytes), offsetof(tl_run_site, growth_bytes)};
    double bars[TL_COUNT(figures)];
    tl_sites_settle(sites);
    double *values =
        sites->count > limit ? tl_arena_alloc(arena, sites->count, sizeof *values) : NULL;
    if (!values)
        return;
    for (size_t f = 0; f < TL_COUNT(figures); f++) {
        for (size_t i = 0; i < sites->count; i++)
            values[i] = figure_at(&sites->items[i], figures[f]);
        tl_sort(values, sites->count);
        bars[f] = values[sites->count - 1 - limit / 4];
    }
    for (tl_run_site *site = sites->items + limit; site < sites->items + sites->count; site++) {
        bool matters = false;
        for (size_t f = 0; f < TL_COUNT(figures); f++)
            matters |= figure_at(site, figures[f]) > bars[f];
        if (!matters && site->frames.count > TRIMMED_DEPTH) {
            site->frames.count = TRIMMED_DEPTH;
            site->truncated = true;
        }
    }
    tl_sites_settle(sites);
}

void tl_stacks_finish(tl_arena *arena, tl_run_stacks *stacks)
{
    if (stacks->heap)
        tl_sites_trim(arena, &stacks->heap->sites, WHOLE_STACKS);
    if (stacks->cpu) /* cutting a stack would take time from its callers, so allow far more */
        tl_sites_trim(arena, &stacks->cpu->stacks, 20 * (size_t)WHOLE_STACKS);
}
