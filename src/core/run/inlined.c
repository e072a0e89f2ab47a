/* The translator says how often each path ran each instruction, so instructions divide exactly. A
 * simulated cost is known by path and by piece, but not by both. It goes only to pieces that the
 * path ran, in the amounts that best fit both totals (iterative proportional fitting). */
#include "core/run/inlined.h"

#include <string.h>

enum { FITTING_ROUNDS = 20 };

/* What one path ran of one piece. */
typedef struct path_share {
    size_t path, piece;
    double instructions, cost;
    int64_t node; /* the piece's place under the path */
} path_share;

typedef struct path_divider {
    tl_path_builder *calls;
    const tl_run_paths *pieces;
    size_t path_count;
    TL_LIST(path_share) shares;
    double *path_totals, *path_sums, *path_given, *piece_sums;
} path_divider;

/* For each piece, the function whose machine code it is, or SIZE_MAX if nothing was inlined. */
static size_t *find_holders(tl_arena *arena, const tl_run_paths *pieces)
{
    const tl_run_path *nodes = pieces->nodes.items;
    size_t *holders = tl_arena_alloc(arena, pieces->nodes.count, sizeof *holders);
    for (size_t i = 0; holders && i < pieces->nodes.count; i++) {
        int64_t parent = nodes[i].parent;
        if (parent >= 0 && nodes[parent].parent < 0)
            holders[parent] = nodes[parent].function;
        holders[i] = parent < 0 ? SIZE_MAX : holders[parent];
    }
    return holders;
}

static void add_shares(path_divider *d, const tl_exact_profile *profile, const int64_t *path_of,
                       const int64_t *piece_at)
{
    tl_index index = {.arena = d->calls->arena};
    const size_t *holders = find_holders(index.arena, d->pieces);
    int64_t piece = -1, path = -1;
    path_share *share = NULL;
    for (size_t i = 0; i < profile->stretch_count && !index.arena->failed; i++) {
        const tl_exact_stretch *stretch = &profile->stretches[i];
        if (path != path_of[stretch->path])
            share = NULL;
        path = path_of[stretch->path];
        for (size_t at = stretch->first; path >= 0 && at < stretch->end; at++) {
            /* Code of another function is a PLT stub, which goes with the call just before it. */
            bool is_own = piece_at[at] >= 0 &&
                          holders[piece_at[at]] == d->calls->paths->nodes.items[path].function;
            if (is_own && (!share || piece_at[at] != piece)) {
                piece = piece_at[at];
                share = TL_INDEXED(&index, &d->shares, "", (uint64_t)path << 32 | (uint64_t)piece);
            }
            if (share)
                *share = (path_share){(size_t)path, (size_t)piece,
                                      .instructions = share->instructions + (double)stretch->runs};
        }
    }
}

/* The place of a piece under one path to its function. */
static int64_t graft(path_divider *d, int64_t path, size_t piece)
{
    tl_run_path call = d->pieces->nodes.items[piece];
    if (call.parent < 0)
        return path;
    call.parent = graft(d, path, (size_t)call.parent);
    return tl_paths_enter(d->calls, call);
}

static void move_cost(path_divider *d, const path_share *share, size_t metric, double cost)
{
    if (cost == 0 || share->node < 0 || share->node == (int64_t)share->path)
        return;
    tl_paths_charge(d->calls, (int64_t)share->path, metric, -cost);
    tl_paths_charge(d->calls, share->node, metric, cost);
}

/* Scales the shares so that each piece's add up to its cost, and then each path's to its own. */
static void fit(path_divider *d, size_t metric)
{
    memset(d->piece_sums, 0, d->pieces->nodes.count * sizeof *d->piece_sums);
    memset(d->path_sums, 0, d->path_count * sizeof *d->path_sums);
    TL_EACH(share, &d->shares)
        d->piece_sums[share->piece] += share->cost;
    TL_EACH(share, &d->shares) {
        double total = tl_path_cost(&d->pieces->nodes.items[share->piece].self, metric);
        share->cost =
            share->cost > 0 && total > 0 ? share->cost * total / d->piece_sums[share->piece] : 0;
        d->path_sums[share->path] += share->cost;
    }
    TL_EACH(share, &d->shares)
        if (share->cost > 0)
            share->cost *= d->path_totals[share->path] / d->path_sums[share->path];
}

static void divide_simulated(path_divider *d, size_t metric)
{
    bool has_any = false;
    for (size_t i = 0; i < d->path_count; i++)
        d->path_totals[i] = TL_MAX(tl_path_cost(&d->calls->paths->nodes.items[i].self, metric), 0);
    TL_EACH(share, &d->shares) {
        share->cost = TL_MAX(share->instructions, 0);
        has_any |= tl_path_cost(&d->pieces->nodes.items[share->piece].self, metric) > 0;
    }
    if (!has_any)
        return;
    for (int round = 0; round < FITTING_ROUNDS; round++)
        fit(d, metric);
    /* Rounding each path's running sum keeps every figure whole, and the total as it was. */
    memset(d->path_sums, 0, d->path_count * sizeof *d->path_sums);
    memset(d->path_given, 0, d->path_count * sizeof *d->path_given);
    TL_EACH(share, &d->shares) {
        d->path_sums[share->path] += share->cost;
        double due = (double)(int64_t)(d->path_sums[share->path] + 0.5);
        move_cost(d, share, metric, due - d->path_given[share->path]);
        d->path_given[share->path] = due;
    }
}

void tl_paths_divide(tl_path_builder *calls, const tl_run_paths *pieces,
                     const tl_exact_profile *profile, const int64_t *path_of,
                     const int64_t *piece_at)
{
    tl_arena *arena = calls->arena;
    size_t count = calls->paths->nodes.count;
    path_divider d = {calls,
                      pieces,
                      count,
                      .path_totals = tl_arena_alloc(arena, count, sizeof(double)),
                      .path_sums = tl_arena_alloc(arena, count, sizeof(double)),
                      .path_given = tl_arena_alloc(arena, count, sizeof(double)),
                      .piece_sums = tl_arena_alloc(arena, pieces->nodes.count, sizeof(double))};
    add_shares(&d, profile, path_of, piece_at);
    if (arena->failed)
        return;
    TL_EACH(share, &d.shares) {
        share->node = share->instructions != 0 ? graft(&d, (int64_t)share->path, share->piece) : -1;
        move_cost(&d, share, 0, share->instructions);
    }
    for (size_t metric = 1; metric < calls->paths->metrics.count && !arena->failed; metric++)
        divide_simulated(&d, metric);
}
