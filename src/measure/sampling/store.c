#include "measure/sampling/store.h"

#include "core/base/sort.h"
#include <stdlib.h>

enum {
    FEWEST_BUCKETS = 16,
    FEWEST_ROWS_FREED = TL_MOST_ROWS / 16,
    FIRST_LEAST_KEPT_NS = 2000000,
};

void tl_store_free(tl_store *store)
{
    tl_arena_free(&store->node_arena);
    tl_arena_free(&store->cell_arena);
}

static tl_stack_id add_node(tl_store *store, tl_stack_id caller, tl_code_place place)
{
    store->places.arena = store->node_index.arena = &store->node_arena;
    uint64_t key = (uint64_t)caller << 32 | tl_index_of(&store->places, "", place);
    uint16_t depth = caller ? store->nodes.items[caller - 1].depth : 0;
    tl_stack_node *node = TL_INDEXED(&store->node_index, &store->nodes, "", key);
    store->failed |= store->node_arena.failed;
    if (store->failed)
        return 0;
    if (!node->depth)
        *node = (tl_stack_node){place, caller, .depth = (uint16_t)(depth + 1)};
    return (tl_stack_id)(node - store->nodes.items) + 1;
}

tl_stack_id tl_store_add_marker(tl_store *store, tl_marker marker)
{
    return add_node(store, 0, marker);
}

tl_stack_id tl_store_add_stack(tl_store *store, const tl_walked_stack *stack)
{
    if (!stack->depth)
        return tl_store_add_marker(store, TL_MARK_NOT_SAMPLED);
    tl_stack_id at = stack->truncated ? add_node(store, 0, TL_MARK_TRUNCATED) : 0;
    at = stack->recursive ? add_node(store, at, TL_MARK_RECURSIVE) : at;
    for (size_t i = stack->depth; i-- > 0;)
        at = add_node(store, at, stack->frames[i]);
    return at;
}

static void add_cell(tl_store *store, tl_store_cell added)
{
    if (store->failed || !added.activity.stack)
        return;
    _Static_assert(TL_MOST_ROWS <= 1 << 12 && TL_MOST_BUCKETS <= 1 << 8, "they fit the key");
    uint64_t key = (uint64_t)added.activity.stack << 32 | (uint64_t)added.activity.kind << 20 |
                   (uint64_t)added.row << 8 | added.bucket;
    store->cell_index.arena = &store->cell_arena;
    tl_store_cell *cell = TL_INDEXED(&store->cell_index, &store->cells, "", key);
    store->failed |= !cell;
    if (!cell)
        return;
    added.time += cell->time;
    added.samples += cell->samples;
    *cell = added;
    tl_stack_node *node = &store->nodes.items[added.activity.stack - 1];
    store->frames += node->is_charged ? 0 : node->depth;
    node->is_charged = true;
}

/* Files the cells afresh: under their stacks' new numbers if there are any, in buckets that have
 * been doubled this many times more, and in the shared row if their own has been freed. */
static void refile_cells(tl_store *store, const tl_stack_id *renumbered, unsigned doublings)
{
    tl_arena old_arena = store->cell_arena;
    __typeof__(store->cells) old = store->cells;
    store->cell_arena = (tl_arena){0};
    store->cell_index = (tl_index){0};
    memset(&store->cells, 0, sizeof store->cells);
    store->doublings += doublings;
    store->last_bucket >>= doublings;
    TL_EACH(cell, &old) {
        if (renumbered)
            cell->activity.stack = renumbered[cell->activity.stack];
        if (store->rows[cell->row].state == TL_ROW_FREE)
            cell->row = TL_SHARED_ROW;
        cell->bucket = (uint16_t)(cell->bucket >> doublings);
        add_cell(store, *cell);
    }
    tl_arena_free(&old_arena);
}

void tl_store_charge(tl_store *store, unsigned row, tl_activity activity, tl_time_range range,
                     uint64_t time, uint64_t samples)
{
    if (!time)
        return;
    uint64_t last_moment = range.to > range.from ? range.to - 1 : range.from;
    while (last_moment / tl_store_bucket_ns(store) >= TL_MOST_BUCKETS ||
           (store->cells.count >= TL_MOST_CELLS && store->last_bucket >= FEWEST_BUCKETS))
        refile_cells(store, NULL, 1);
    if (activity.kind == TL_RUNNING || activity.kind == TL_REST_OF_CPU_TIME)
        store->rows[row].cpu_time += time;
    row = store->cells.count < TL_MOST_CELLS ? row : TL_SHARED_ROW;
    uint64_t width = tl_store_bucket_ns(store), last = last_moment / width;
    store->last_bucket = TL_MAX(store->last_bucket, (unsigned)last);
    for (uint64_t bucket = range.from / width; bucket < last; bucket++) {
        uint64_t end = (bucket + 1) * width;
        uint64_t part =
            (uint64_t)((double)time * (double)(end - range.from) / (double)(range.to - range.from));
        add_cell(store, (tl_store_cell){activity, (uint16_t)row, (uint16_t)bucket, part, 0});
        time -= part;
        range.from = end;
    }
    add_cell(store, (tl_store_cell){activity, (uint16_t)row, (uint16_t)last, time, samples});
}

uint64_t tl_store_cpu_time(const tl_store *store)
{
    uint64_t time = 0;
    for (size_t i = 0; i < TL_MOST_ROWS; i++)
        time += store->rows[i].cpu_time;
    return time;
}

static int by_cpu_time(const void *left, const void *right)
{
    return TL_ORDER((*(tl_thread_row *const *)left)->cpu_time,
                    (*(tl_thread_row *const *)right)->cpu_time);
}

/* Frees the half of the ended threads' rows that have least CPU time. */
static void share_ended_rows(tl_store *store)
{
    tl_thread_row *ended[TL_MOST_ROWS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < TL_MOST_ROWS; i++)
        if (store->rows[i].state == TL_ROW_ENDED)
            ended[count++] = &store->rows[i];
    qsort(ended, count, sizeof(tl_thread_row *), by_cpu_time);
    for (size_t i = 0; i < count / 2; i++) {
        store->rows[TL_SHARED_ROW].cpu_time += ended[i]->cpu_time;
        *ended[i] = (tl_thread_row){.state = TL_ROW_FREE};
    }
    store->sharers += count / 2;
    store->ended_rows -= count / 2;
    store->next_row = 0;
    refile_cells(store, NULL, 0);
}

unsigned tl_store_add_row(tl_store *store)
{
    for (;;) {
        while (store->next_row + 1 < TL_MOST_ROWS) {
            tl_thread_row *row = &store->rows[++store->next_row];
            if (row->state == TL_ROW_FREE) {
                row->state = TL_ROW_ALIVE;
                return (unsigned)store->next_row;
            }
        }
        if (store->ended_rows < 2 * (size_t)FEWEST_ROWS_FREED) {
            store->sharers++;
            return TL_SHARED_ROW;
        }
        share_ended_rows(store);
    }
}

void tl_store_end_row(tl_store *store, unsigned row)
{
    if (row != TL_SHARED_ROW) {
        store->rows[row].state = TL_ROW_ENDED;
        store->ended_rows++;
    }
}

bool tl_store_needs_pruning(const tl_store *store)
{
    return store->nodes.count > TL_MOST_NODES || store->frames > TL_MOST_FRAMES;
}

/* The time in each stack with all that it calls; in the first item, the whole. */
static uint64_t *total_times(const tl_store *store, tl_arena *arena)
{
    uint64_t *totals = tl_arena_alloc(arena, store->nodes.count + 1, sizeof *totals);
    if (!totals)
        return NULL;
    TL_EACH(cell, &store->cells)
        totals[cell->activity.stack] += cell->time;
    for (size_t id = store->nodes.count; id > 0; id--)
        totals[store->nodes.items[id - 1].caller] += totals[id];
    return totals;
}

/* A light stack becomes its nearest heavy caller, a gap, and its innermost frame. So the time in
 * each function itself stays right, and so does the time under each heavy caller. */
static void cut_light_stacks(tl_store *store, tl_stack_id *const *kept, size_t kept_count)
{
    enum { LAST_RESORT = 16 }; /* once this few stacks can be heavy, innermost frames go too */
    tl_arena old_arena = store->node_arena;
    const tl_stack_node *old = store->nodes.items;
    size_t count = store->nodes.count;
    const uint64_t *totals = total_times(store, &old_arena);
    tl_stack_id *heavy = tl_arena_alloc(&old_arena, count + 1, sizeof *heavy);
    tl_stack_id *renumbered = tl_arena_alloc(&old_arena, count + 1, sizeof *renumbered);
    store->node_arena = (tl_arena){0};
    store->places = store->node_index = (tl_index){0};
    memset(&store->nodes, 0, sizeof store->nodes);
    store->frames = 0;
    store->failed |= old_arena.failed;
    for (size_t i = 0; !store->failed && i < kept_count; i++)
        renumbered[*kept[i]] = *kept[i];
    for (size_t id = 1; !store->failed && id <= count; id++) {
        const tl_stack_node *node = &old[id - 1];
        tl_stack_id caller = heavy[node->caller];
        bool is_heavy = totals[id] >= store->least_kept ||
                        (!node->caller && tl_place_image(node->place) == TL_IMAGE_MARKERS);
        heavy[id] = is_heavy ? add_node(store, caller, node->place) : caller;
        if (is_heavy || !(node->is_charged || renumbered[id])) {
            renumbered[id] = heavy[id];
            continue;
        }
        bool keeps_innermost =
            store->least_kept < totals[0] / LAST_RESORT && node->place != TL_MARK_GAP;
        bool is_under_gap = caller && store->nodes.items[caller - 1].place == TL_MARK_GAP;
        bool skips_frames = node->caller && totals[node->caller] < store->least_kept;
        if (!is_under_gap && (skips_frames || !keeps_innermost))
            caller = add_node(store, caller, TL_MARK_GAP);
        renumbered[id] = keeps_innermost ? add_node(store, caller, node->place) : caller;
    }
    for (size_t i = 0; i < kept_count; i++)
        *kept[i] = store->failed ? 0 : renumbered[*kept[i]];
    refile_cells(store, renumbered, 0);
    tl_arena_free(&old_arena);
}

void tl_store_prune(tl_store *store, tl_stack_id *const *kept, size_t kept_count)
{
    store->least_kept = TL_MAX(store->least_kept, FIRST_LEAST_KEPT_NS);
    for (;; store->least_kept *= 2) {
        cut_light_stacks(store, kept, kept_count);
        if (store->nodes.count <= TL_MOST_NODES / 2 && store->frames <= TL_MOST_FRAMES / 2)
            return;
    }
}
