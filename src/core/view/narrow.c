#include "core/view/narrow.h"

#include "core/view/names.h"
#include "core/view/pattern.h"
#include <math.h>
#include <string.h>

/* Keeps the items whose names the patterns admit, and adds their number to `left`. */
#define KEEP_NAMED(list, patterns, left)                              \
    do {                                                              \
        TL_KEEP(item, list, tl_patterns_admit(patterns, item->name)); \
        (left) += (list)->count;                                      \
    } while (0)

static bool is(const char *of, tl_tree_source source)
{
    return strcmp(of, tl_tree_source_names[source]) == 0;
}

static bool narrow_benchmark(tl_run_benchmark *benchmark, const char *of)
{
    benchmark->samples.count *= is(of, TL_TREE_CPU);
    benchmark->sites.count *= is(of, TL_TREE_HEAP);
    benchmark->profile.spans.count *= is(of, TL_TREE_SPANS);
    benchmark->exact = is(of, TL_TREE_EXACT) ? benchmark->exact : NULL;
    return is(of, TL_TREE_BENCHMARKS) || benchmark->sites.count || benchmark->exact ||
           benchmark->profile.spans.count;
}

int tl_run_keep_profile(tl_run *run, const char *of, tally_error *err)
{
    tl_run_flow flow = run->profile.flow;
    bool is_locks = strcmp(of, "locks") == 0, is_known = is_locks;
    for (tl_tree_source source = 0; source < TL_TREE_SOURCES; source++)
        is_known |= is(of, source);
    if (!is_known)
        return tl_fail(err, EINVAL,
                       "--of takes cpu, wall, heap, locks, spans, exact or benchmarks, not '%.60s'",
                       of);
    TL_KEEP(item, &run->benchmarks, narrow_benchmark(item, of));
    run->growth.count *= is(of, TL_TREE_BENCHMARKS);
    run->stacks.cpu = is(of, TL_TREE_CPU) ? run->stacks.cpu : NULL;
    run->stacks.wall = is(of, TL_TREE_WALL) ? run->stacks.wall : NULL;
    run->stacks.heap = is(of, TL_TREE_HEAP) ? run->stacks.heap : NULL;
    run->exact = is(of, TL_TREE_EXACT) ? run->exact : NULL;
    if (!is(of, TL_TREE_SPANS))
        run->profile = (tl_run_profile){0};
    run->profile.flow = (tl_run_flow){0};
    if (is_locks)
        run->profile.flow.locks = flow.locks;
    if (run->benchmarks.count || run->stacks.cpu || run->stacks.wall || run->stacks.heap ||
        run->exact || run->profile.spans.count || run->profile.flow.locks.count)
        return 0;
    if (is(of, TL_TREE_SPANS) || is(of, TL_TREE_BENCHMARKS))
        return tl_fail(err, EINVAL, "this run has no %s; leave out --of to see what it has", of);
    return tl_fail(err, EINVAL, "this run has no %s profile; add --%s to `tally record`", of, of);
}

/* What the patterns make of a path, a name at a time. */
typedef struct path_match {
    bool admitted, rejected;
} path_match;

static path_match match_name(path_match above, const char *patterns, const char *name)
{
    if (!name)
        return above;
    return (path_match){above.admitted || tl_patterns_admit(patterns, name),
                        above.rejected || tl_patterns_reject(patterns, name)};
}

static bool admits_stack(tl_arena *scratch, const char *patterns, const tl_run_site *site)
{
    path_match match = match_name((path_match){0}, patterns, site->span);
    match = match_name(match, patterns, site->call);
    TL_EACH(frame, &site->frames) {
        match = match_name(match, patterns, frame->function);
        match = match_name(match, patterns, tl_brief_function(scratch, frame->function));
    }
    tl_arena_reuse(scratch);
    return match.admitted && !match.rejected;
}

bool tl_benchmarks_have_spans(const tl_run *run)
{
    TL_EACH(benchmark, &run->benchmarks)
        if (benchmark->profile.spans.count)
            return true;
    return false;
}

size_t tl_run_focus(tl_run *run, const char *patterns)
{
    tl_arena scratch = {0};
    tl_run_flow *flow = &run->profile.flow;
    tl_run_heap *heap = run->stacks.heap;
    tl_run_sites *stacks[] = {run->stacks.cpu ? &run->stacks.cpu->stacks : NULL,
                              run->stacks.wall ? &run->stacks.wall->stacks : NULL,
                              heap ? &heap->sites : NULL, heap ? &heap->live_sites : NULL};
    size_t left = 0;
    for (size_t i = 0; i < TL_COUNT(stacks); i++) {
        if (!stacks[i])
            continue;
        TL_KEEP(site, stacks[i], admits_stack(&scratch, patterns, site));
        left += stacks[i]->count;
    }
    KEEP_NAMED(&flow->locks, patterns, left);
    KEEP_NAMED(&flow->queues, patterns, left);
    KEEP_NAMED(&flow->tasks, patterns, left);
    KEEP_NAMED(&flow->gauges, patterns, left);
    if (run->exact) {
        KEEP_NAMED(&run->exact->functions, patterns, left);
        KEEP_NAMED(&run->exact->lines, patterns, left);
    }
    if (!tl_benchmarks_have_spans(run)) /* or else the patterns are for those */
        KEEP_NAMED(&run->benchmarks, patterns, left);
    run->arena.failed |= scratch.failed;
    tl_arena_free(&scratch);
    return left;
}

bool tl_tree_focus(tl_tree *tree, const char *patterns)
{
    path_match *matches = tl_arena_alloc(tree->arena, tree->nodes.count, sizeof *matches);
    bool any = false;
    for (size_t i = 0; matches && i < tree->nodes.count; i++) {
        tl_tree_node *node = &tree->nodes.items[i];
        path_match above = {0};
        if (node->parent >= 0)
            above = matches[node->parent];
        matches[i] = match_name(above, patterns, node->name);
        if (matches[i].admitted && !matches[i].rejected) {
            any = true;
            continue;
        }
        node->calls = NAN;
        TL_EACH(column, &tree->columns)
            if (i < column->selves.count)
                column->selves.items[i] = 0;
    }
    return any;
}
