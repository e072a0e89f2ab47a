#include "core/view/span_rows.h"

#include "core/run/merge/spans.h"
#include "core/view/pattern.h"
#include <math.h>
#include <string.h>

enum { USUAL_LIMIT = 100, NONE = -1 };

typedef struct item {
    double key;
    int64_t first_child, next;
    size_t depth;
    bool kept, self_estimated;
} item;

typedef struct ranking {
    const tl_run_span *spans;
    item *items;
    size_t *order, count;
    bool by_name;
} ranking;

/* The spans that match and those under them, as a tree of their own. */
static tl_run_spans focus_on(tl_arena *arena, const tl_run_spans *spans, const char *patterns)
{
    tl_run_spans kept = {0};
    int64_t *places = tl_arena_alloc(arena, spans->count, sizeof *places);
    for (size_t i = 0; places && !arena->failed && i < spans->count; i++) {
        tl_run_span span = spans->items[i];
        span.parent = span.parent < 0 ? NONE : places[span.parent];
        bool wanted = span.parent >= 0 ? !tl_patterns_reject(patterns, span.name)
                                       : tl_patterns_admit(patterns, span.name);
        places[i] = wanted ? (int64_t)kept.count : NONE;
        if (wanted)
            TL_APPEND(arena, &kept, span);
    }
    return kept;
}

static tl_run_spans flatten(tl_arena *arena, const tl_run_spans *spans)
{
    tl_span_merger merger = {.arena = arena, .flat = true};
    tl_merger_add(&merger, spans);
    tl_spans_settle(&merger.spans);
    return merger.spans;
}

static double key_of(const tl_run_span *span, const char *name, tl_order order)
{
    const tl_span_metric *metric = TL_FIND(&span->metrics, name);
    if (order.key == TL_BY_CALLS || !metric)
        return order.key == TL_BY_CALLS ? span->calls : NAN;
    switch (order.key) {
    case TL_BY_SELF:
        return metric->self;
    case TL_BY_MEAN:
        return metric->spread.mean;
    case TL_BY_MAX:
        return metric->spread.max;
    case TL_BY_PERCENTILE:
        return tl_span_quantile(metric, order.share);
    default:
        return metric->total;
    }
}

static bool comes_after(const ranking *r, size_t a, size_t b)
{
    int names = r->by_name ? strcmp(r->spans[a].name, r->spans[b].name) : 0;
    if (names)
        return names > 0;
    return r->items[a].key != r->items[b].key ? r->items[a].key < r->items[b].key : a > b;
}

static void sift(const ranking *r, size_t root, size_t end)
{
    size_t *heap = r->order, moving = heap[root];
    for (size_t child; (child = 2 * root + 1) < end; root = child) {
        child += child + 1 < end && comes_after(r, heap[child + 1], heap[child]);
        if (!comes_after(r, heap[child], moving))
            break;
        heap[root] = heap[child];
    }
    heap[root] = moving;
}

/* A heapsort, since qsort may call malloc. */
static void sort(const ranking *r)
{
    for (size_t i = r->count / 2; i-- > 0;)
        sift(r, i, r->count);
    for (size_t end = r->count; end-- > 1;) {
        size_t last = r->order[0];
        r->order[0] = r->order[end];
        r->order[end] = last;
        sift(r, 0, end);
    }
}

static size_t keep_best(const ranking *r, size_t limit)
{
    size_t kept = 0;
    for (size_t i = 0; i < r->count && kept < limit; i++) {
        size_t needed = 0;
        int64_t at = (int64_t)r->order[i];
        for (int64_t up = at; up >= 0 && !r->items[up].kept && kept + needed <= limit;
             up = r->spans[up].parent)
            needed++;
        if (kept + needed > limit)
            continue;
        for (kept += needed; needed--; at = r->spans[at].parent)
            r->items[at].kept = true;
    }
    return kept;
}

/* Chains each span's kept children in order, and returns the first root. */
static int64_t link_kept(const ranking *r)
{
    int64_t roots = NONE;
    for (size_t i = r->count; i-- > 0;) {
        size_t at = r->order[i];
        int64_t parent = r->spans[at].parent;
        int64_t *first = parent < 0 ? &roots : &r->items[parent].first_child;
        if (r->items[at].kept) {
            r->items[at].next = *first;
            *first = (int64_t)at;
        }
    }
    return roots;
}

static void list_rows(tl_arena *arena, const ranking *r, tl_span_rows *rows)
{
    for (int64_t at = link_kept(r); at != NONE;) {
        const tl_run_span *span = &r->spans[at];
        TL_APPEND(arena, &rows->shown,
                  {span, span->parent < 0 ? NULL : &r->spans[span->parent], r->items[at].depth,
                   r->items[at].self_estimated});
        if (r->items[at].first_child != NONE) {
            at = r->items[at].first_child;
            continue;
        }
        while (at != NONE && r->items[at].next == NONE)
            at = r->spans[at].parent;
        at = at == NONE ? NONE : r->items[at].next;
    }
}

tl_span_rows tl_span_rows_choose(tl_arena *arena, const tl_run_spans *spans, const tl_view *view,
                                 const char *metric)
{
    tl_span_rows rows = {.whole = *spans};
    tl_run_spans chosen = view->focus ? focus_on(arena, spans, view->focus) : *spans;
    chosen = view->flat ? flatten(arena, &chosen) : chosen;
    tl_order order = tl_view_order(view);
    ranking r = {chosen.items, tl_arena_alloc(arena, chosen.count, sizeof(item)),
                 tl_arena_alloc(arena, chosen.count, sizeof(size_t)), chosen.count,
                 order.key == TL_BY_NAME};
    if (!r.items || !r.order || !r.count)
        return rows;
    for (size_t i = 0; i < r.count; i++) {
        const tl_run_span *span = &r.spans[i];
        double key = key_of(span, metric, order);
        r.order[i] = i;
        r.items[i] = (item){.key = isnan(key) ? -INFINITY : key,
                            .first_child = NONE,
                            .self_estimated = span->estimated};
        if (span->parent >= 0) {
            r.items[i].depth = r.items[span->parent].depth + 1;
            r.items[span->parent].self_estimated |= span->estimated;
        }
    }
    sort(&r);
    rows.left_out = r.count - keep_best(&r, view->limit ? view->limit : USUAL_LIMIT);
    list_rows(arena, &r, &rows);
    return rows;
}
