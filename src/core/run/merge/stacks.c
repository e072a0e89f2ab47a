/* Adding heaps and CPU samples together. Every figure is a whole number, so sums are exact. */
#include "core/run/merge/runs.h"
#include "core/run/sites.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *first_of(const char *a, const char *b)
{
    return !a || (b && strcmp(b, a) < 0) ? b : a;
}

static const char *shared_by(const char *a, const char *b)
{
    return !a || !b ? first_of(a, b) : strcmp(a, b) == 0 ? a : "mixed";
}

static int order_of(double a, double b)
{
    return isnan(a) || isnan(b) ? !isnan(a) - !isnan(b) : (a > b) - (a < b);
}

/* By peak; the rest only breaks ties. */
static int compare_heaps(const tl_run_heap *a, const tl_run_heap *b)
{
    int order = order_of(a->peak_bytes, b->peak_bytes);
    order = order ? order : order_of(a->peak_error, b->peak_error);
    order = order ? order : order_of(a->interval, b->interval);
    order = order ? order : order_of((double)a->timeline.count, (double)b->timeline.count);
    for (size_t i = 0; !order && i < a->timeline.count; i++)
        order = order_of(a->timeline.items[i], b->timeline.items[i]);
    order = order ? order : order_of((double)a->sites.count, (double)b->sites.count);
    for (size_t i = 0; !order && i < a->sites.count; i++) {
        order = tl_site_compare(&a->sites.items[i], &b->sites.items[i]);
        order =
            order ? order : order_of(a->sites.items[i].peak_bytes, b->sites.items[i].peak_bytes);
    }
    return order;
}

static int by_size(const void *left, const void *right)
{
    return order_of(((const tl_run_size_class *)left)->up_to,
                    ((const tl_run_size_class *)right)->up_to);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const tl_run_pool *)left)->name, ((const tl_run_pool *)right)->name);
}

static void add_size(tl_arena *arena, tl_run_heap *into, const tl_run_size_class *size)
{
    TL_EACH(known, &into->sizes) {
        if (known->up_to == size->up_to) {
            known->allocs += size->allocs;
            return;
        }
    }
    TL_APPEND(arena, &into->sizes, *size);
}

static void add_heap(tl_arena *arena, tl_run_heap *into, const tl_run_heap *from, bool largest)
{
    into->allocs += from->allocs;
    into->bytes += from->bytes;
    into->frees += from->frees;
    into->leaked_allocs += from->leaked_allocs;
    into->leaked_bytes += from->leaked_bytes;
    into->short_lived += from->short_lived;
    into->one_in = TL_MAX(into->one_in, from->one_in);
    into->processes += from->processes;
    TL_EACH(size, &from->sizes)
        add_size(arena, into, size);
    TL_EACH(pool, &from->pools) {
        tl_run_pool *known = TL_FIND(&into->pools, pool->name);
        if (known)
            *known =
                (tl_run_pool){pool->name, known->allocs + pool->allocs, known->bytes + pool->bytes};
        else
            TL_APPEND(arena, &into->pools, *pool);
    }
    TL_EACH(site, &from->sites) {
        tl_run_site copy = *site;
        copy.peak_bytes = largest ? site->peak_bytes : 0;
        TL_APPEND(arena, &into->sites, copy);
    }
}

/* A part that is missing is left out, and the caller warns of it. */
static tl_run_heap *merge_heaps(tl_arena *arena, const tl_run_stacks *all, size_t count)
{
    const tl_run_stacks *largest = NULL;
    const char *missing = NULL;
    for (const tl_run_stacks *one = all; one < all + count; one++) {
        if (one->heap && !one->heap->missing &&
            (!largest || compare_heaps(one->heap, largest->heap) > 0))
            largest = one;
        missing = first_of(missing, one->heap ? one->heap->missing : NULL);
    }
    tl_run_heap *sum = largest || missing ? tl_shape_new(&tl_heap_shape, arena) : NULL;
    if (sum && !largest)
        sum->missing = missing;
    if (!sum || !largest)
        return sum;
    *sum = (tl_run_heap){.peak_bytes = largest->heap->peak_bytes,
                         .peak_error = largest->heap->peak_error,
                         .interval = largest->heap->interval,
                         .timeline = largest->heap->timeline};
    for (const tl_run_stacks *one = all; one < all + count; one++)
        if (one->heap && !one->heap->missing)
            add_heap(arena, sum, one->heap, one == largest);
    if (sum->sizes.count)
        qsort(sum->sizes.items, sum->sizes.count, sizeof *sum->sizes.items, by_size);
    if (sum->pools.count)
        qsort(sum->pools.items, sum->pools.count, sizeof *sum->pools.items, by_name);
    tl_sites_settle(&sum->sites);
    return sum;
}

static tl_run_cpu *merge_samples(tl_arena *arena, const tl_run_stacks *all, size_t count)
{
    tl_run_cpu *sum = NULL;
    const char *missing = NULL;
    bool has_figures = false;
    for (size_t i = 0; i < count; i++) {
        const tl_run_cpu *from = all[i].cpu;
        if (!from || (!sum && !(sum = tl_arena_alloc(arena, 1, sizeof *sum))))
            continue;
        missing = first_of(missing, from->missing);
        if (from->missing)
            continue;
        has_figures = true;
        sum->source = shared_by(sum->source, from->source);
        sum->scope = shared_by(sum->scope, from->scope);
        sum->period = from->period > sum->period ? from->period : sum->period;
        sum->samples += from->samples;
        sum->processes += from->processes;
        sum->threads += from->threads;
        sum->time += from->time;
        TL_EACH(stack, &from->stacks)
            TL_APPEND(arena, &sum->stacks, *stack);
    }
    if (sum && !has_figures)
        *sum = (tl_run_cpu){.missing = missing, .period = NAN, .time = NAN};
    if (sum)
        tl_sites_settle(&sum->stacks);
    return sum;
}

void tl_stacks_merge(tl_arena *arena, tl_run_stacks *into, const tl_run_stacks *all, size_t count)
{
    *into = (tl_run_stacks){merge_heaps(arena, all, count), merge_samples(arena, all, count)};
}
