#include "translator/paths/tree.h"

#include "translator/cpu.h"
#include "translator/paths/costs.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"
#include "translator/writer.h"

enum {
    NODE_BUCKETS = 1 << 18,
    CELLS_AT_ONCE = 2, /* they fill whole cache lines, so threads share none */
    SHALLOW_DEPTH = 8,
    SPARE_MEMORY = 16 << 20 /* for threads that have yet to find that counting was refused */
};

/* Cells that translated code never looks for have these in place of a site. */
#define CALL_SITE UINT32_MAX
#define PART_SITE(block) (1U << 31 | (block))

_Static_assert(CELLS_AT_ONCE * sizeof(tl_path_cell) % TL_HOST_LINE == 0, "cells fill cache lines");
_Static_assert(TL_PATH_MEMORY <= UINT32_MAX, "the low half of its address tells a node apart");

tl_path_cell *tl_cell_buckets[TL_CELL_BUCKETS];
tl_path_node *tl_first_node;

static tl_path_node *node_buckets[NODE_BUCKETS], **next_node = &tl_first_node;
static char *memory;
static size_t memory_used, node_count;

bool tl_tree_start(void)
{
    memory = tl_reserve(TL_PATH_MEMORY);
    return memory;
}

static void *allocate(size_t size)
{
    if (memory_used + size > TL_PATH_MEMORY - SPARE_MEMORY)
        tl_refuse("has more call paths than the translator can hold; count it without a profile");
    void *start = memory + memory_used;
    memory_used += (size + TL_HOST_LINE - 1) / TL_HOST_LINE * TL_HOST_LINE;
    return start;
}

static tl_path_node *add_node(tl_path_node model, size_t slot_count)
{
    size_t slot_size = sizeof(uint64_t) + (tl_is_weighing() ? sizeof(tl_weighed_runs) : 0);
    tl_path_node *node = allocate(sizeof model + slot_count * slot_size);
    *node = model;
    node->runs_as = model.runs_as ? model.runs_as : node;
    node->simulated = tl_is_simulating() ? allocate(sizeof *node->simulated) : NULL;
    node_count++;
    *next_node = node;
    next_node = &node->next_made;
    return node;
}

tl_path_node *tl_tree_add_top(void)
{
    return add_node((tl_path_node){.function = tl_function_at(0)}, 0);
}

/* Every function that runs needs a node, so at a limit new paths are shortened, not dropped. */
static unsigned depth_limit(void)
{
    if (memory_used < TL_PATH_MEMORY / 4 * 3 && node_count < TL_MOST_PATHS)
        return TL_PATH_DEPTH;
    return memory_used < TL_PATH_MEMORY / 8 * 7 ? SHALLOW_DEPTH : 2;
}

/* The path that this call stays in, if it is recursive. Functions that jump to each other in a
 * ring are recursive too. */
static tl_path_node *find_recursion(tl_path_node *node, const tl_path_node *call)
{
    for (; node->parent; node = node->parent) {
        if (node->entry == call->entry && node->function == call->function)
            return node;
        if (!call->is_jump || !node->is_jump)
            break;
    }
    return NULL;
}

static tl_path_node *find_child(tl_path_node wanted)
{
    uint64_t hash = ((uint64_t)wanted.parent + wanted.site * 31 + wanted.entry) * TL_SITE_SPREAD;
    tl_path_node **bucket = &node_buckets[(hash >> 24) % NODE_BUCKETS];
    for (tl_path_node *node = *bucket; node; node = node->next_in_bucket)
        if (node->parent == wanted.parent && node->site == wanted.site &&
            node->place == wanted.place && node->entry == wanted.entry &&
            node->function == wanted.function && node->is_jump == wanted.is_jump)
            return node;
    unsigned limit = depth_limit();
    if (wanted.parent->depth >= limit) {
        if (tl_process.appendix)
            tl_process.appendix->are_paths_cut = true;
        while (wanted.parent->depth >= limit)
            wanted.parent = wanted.parent->parent;
        wanted.site = 0;
        wanted.is_jump = false;
        return find_child(wanted);
    }
    wanted.runs_as = find_recursion(wanted.parent, &wanted);
    wanted.depth = wanted.parent->depth + 1;
    wanted.next_in_bucket = *bucket;
    return *bucket = add_node(wanted, wanted.runs_as ? 0 : wanted.function->slot_count);
}

tl_path_node *tl_tree_child(tl_path_node *parent, uint64_t site, uint64_t entry, bool is_jump)
{
    return find_child((tl_path_node){.parent = parent,
                                     .function = tl_function_at(entry),
                                     .entry = entry,
                                     .place = tl_profile_place_of(entry),
                                     .site = site,
                                     .is_jump = is_jump});
}

/* This must not recurse, since the longest path would overflow the translator's stack. */
tl_path_node *tl_tree_adopt(tl_path_node *top, tl_path_node *node)
{
    const tl_path_node *path[TL_PATH_DEPTH], *at = node;
    size_t depth = 0;
    for (; at->parent; at = at->parent)
        path[depth++] = at;
    if (at == top)
        return node;
    for (node = top; depth; node = node->runs_as) {
        at = path[--depth];
        node = find_child((tl_path_node){.parent = node,
                                         .function = at->function,
                                         .entry = at->entry,
                                         .place = at->place,
                                         .site = at->site,
                                         .is_jump = at->is_jump});
    }
    return node;
}

/* Returns 0 if and only if `a` equals `b`, and is a hash of both. */
static uint32_t mix(uint32_t a, uint32_t b)
{
    if (!tl_host_has(bit_SSE4_2))
        return __builtin_bswap32(a - b);
    __asm__("crc32l %1, %0" : "+r"(a) : "r"(b));
    return a;
}

void tl_put_mix(int32_t offset)
{
    if (tl_host_has(bit_SSE4_2)) {
        tl_assemble(TL_CRC32, TL_RCX, tl_offset_from(TL_R10, offset));
        return;
    }
    tl_put_store(TL_R10, TL_FIELD(third_spill));
    tl_assemble(TL_MOV, TL_R10, tl_offset_from(TL_R10, offset));
    TL_PUT("\x41\xf7\xd2\x42\x8d\x4c\x11\x01"); /* not %r10d; lea 1(%rcx,%r10), %ecx */
    TL_PUT("\x0f\xc9");                         /* bswap %ecx */
    tl_put_load(TL_R10, TL_FIELD(third_spill));
}

static tl_path_cell **bucket_of(uint32_t node, uint32_t site, uint64_t target)
{
    uint32_t hash = mix(mix((uint32_t)target, node) + site * TL_SITE_SPREAD, node);
    return &tl_cell_buckets[hash % TL_CELL_BUCKETS];
}

tl_path_cell *tl_tree_find_cell(const tl_path_node *node, uint32_t site, uint64_t target)
{
    uint32_t low_half = (uint32_t)(uintptr_t)node;
    tl_path_cell *cell = *bucket_of(low_half, site, target);
    while (cell && (cell->node != low_half || cell->site != site ||
                    cell->own_edge.target_key != TL_TARGET_KEY(target)))
        cell = cell->next_in_bucket;
    return cell;
}

tl_path_cell *tl_tree_add_cell(tl_path_node *node, tl_path_cell model, uint64_t target)
{
    bool has_room = node->cells && (uintptr_t)(node->cells + 1) % TL_HOST_LINE;
    tl_path_cell *cell = has_room ? node->cells + 1 : allocate(CELLS_AT_ONCE * sizeof *cell);
    *cell = model;
    cell->node = (uint32_t)(uintptr_t)node;
    cell->own_edge.target_key = TL_TARGET_KEY(target);
    cell->edge = &cell->own_edge;
    cell->next_of_node = node->cells;
    node->cells = cell;
    tl_path_cell **bucket = bucket_of(cell->node, cell->site, target);
    cell->next_in_bucket = *bucket;
    /* Running threads search the table with no lock, and must find the cell complete. */
    __atomic_store_n(bucket, cell, __ATOMIC_RELEASE);
    return cell;
}

static void count_in_cell(tl_path_node *node, tl_path_cell model)
{
    tl_path_cell *cell = tl_tree_find_cell(node, model.site, model.instructions);
    (cell ? cell : tl_tree_add_cell(node, model, model.instructions))->edge->runs++;
    tl_path_costs_watch(node);
}

void tl_tree_count_call(tl_path_node *callee)
{
    count_in_cell(callee, (tl_path_cell){.site = CALL_SITE, .callee = callee});
}

void tl_tree_count_part(tl_path_node *node, uint32_t block, uint32_t instructions)
{
    count_in_cell(
        node,
        (tl_path_cell){.site = PART_SITE(block), .block = block, .instructions = instructions});
}
