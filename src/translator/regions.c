/* The regions are disjoint, and kept in a treap ordered by address. Each node knows the widest gap
 * below it, so that every operation, finding room included, takes logarithmic time. */
#include "translator/regions.h"

#include "translator/cache.h"
#include "translator/paths/paths.h"
#include "translator/process.h"
#include "translator/runtime.h"

#include <sys/mman.h>

enum { MAX_REGIONS = 1 << 18 };

typedef struct region_node {
    tl_region region;
    struct region_node *lower, *higher;
    uint64_t start, end, widest_gap; /* of the whole subtree */
    uint64_t priority;
} region_node;

static region_node *root, *nodes, *free_nodes;
static size_t node_count;

bool tl_regions_start(void)
{
    nodes = tl_reserve(MAX_REGIONS * sizeof *nodes);
    return nodes;
}

static region_node *summarise(region_node *node)
{
    const region_node *lower = node->lower, *higher = node->higher;
    uint64_t below = lower ? TL_MAX(lower->widest_gap, node->region.start - lower->end) : 0;
    uint64_t above = higher ? TL_MAX(higher->widest_gap, higher->start - node->region.end) : 0;
    node->start = lower ? lower->start : node->region.start;
    node->end = higher ? higher->end : node->region.end;
    node->widest_gap = TL_MAX(below, above);
    return node;
}

static region_node *new_node(tl_region region)
{
    static uint64_t random = 1;
    region_node *node = free_nodes;
    if (node) {
        free_nodes = node->lower;
    } else if (node_count < MAX_REGIONS) {
        node = &nodes[node_count++];
    } else {
        tl_refuse("has more memory mappings than the translator can track");
        return NULL;
    }
    random = random * 6364136223846793005U + 1442695040888963407U;
    *node = (region_node){.region = region, .priority = random};
    return summarise(node);
}

/* Returns whether code from any of the tree's regions had been translated. */
static bool free_tree(region_node *tree)
{
    if (!tree)
        return false;
    bool was_translated = tree->region.is_translated;
    was_translated |= free_tree(tree->lower);
    was_translated |= free_tree(tree->higher);
    tree->lower = free_nodes;
    free_nodes = tree;
    return was_translated;
}

static region_node *join(region_node *lower, region_node *higher)
{
    if (!lower || !higher)
        return lower ? lower : higher;
    if (lower->priority > higher->priority) {
        lower->higher = join(lower->higher, higher);
        return summarise(lower);
    }
    higher->lower = join(lower, higher->lower);
    return summarise(higher);
}

/* Leaves in `*tree` what lies below `address`, and returns the regions that start at or above it.
 * If a region straddles the address, its upper part goes to `remainder`. */
static region_node *split_tree(region_node **tree, uint64_t address, tl_region *remainder)
{
    region_node *node = *tree;
    if (!node)
        return NULL;
    if (node->region.start >= address) {
        *tree = node->lower;
        node->lower = split_tree(tree, address, remainder);
        return summarise(node);
    }
    if (node->region.end > address) {
        *remainder = node->region;
        remainder->start = node->region.end = address;
    }
    region_node *higher = split_tree(&node->higher, address, remainder);
    summarise(node);
    return higher;
}

static region_node *split(region_node **tree, uint64_t address)
{
    tl_region remainder = {0};
    region_node *higher = split_tree(tree, address, &remainder);
    return remainder.end ? join(new_node(remainder), higher) : higher;
}

/* Puts `node`, or nothing, in place of a range. Returns whether code there had been translated. */
static bool replace(uint64_t start, uint64_t end, region_node *node)
{
    region_node *old = split(&root, start), *higher = split(&old, end);
    root = join(join(root, node), higher);
    return free_tree(old);
}

tl_region *tl_region_from(uint64_t address)
{
    tl_region *found = NULL;
    for (region_node *node = root; node;) {
        if (node->region.end > address) {
            found = &node->region;
            node = node->lower;
        } else {
            node = node->higher;
        }
    }
    return found;
}

tl_region *tl_region_at(uint64_t address)
{
    tl_region *region = tl_region_from(address);
    return region && region->start <= address ? region : NULL;
}

tl_region *tl_code_at(uint64_t address)
{
    tl_region *region = tl_region_at(address);
    return region && (region->protection & PROT_EXEC) ? region : NULL;
}

void tl_regions_remove(uint64_t start, uint64_t end)
{
    bool was_translated = replace(start, end, NULL);
    if (was_translated)
        tl_cache_discard(start, end);
    tl_paths_forget_code(start, end, was_translated);
}

static void absorb(tl_region *region, const tl_region *neighbour)
{
    if (!neighbour || neighbour->bias != region->bias || neighbour->module != region->module ||
        neighbour->protection != region->protection || neighbour->is_shared != region->is_shared)
        return;
    region->start = TL_MIN(region->start, neighbour->start);
    region->end = TL_MAX(region->end, neighbour->end);
    region->is_translated |= neighbour->is_translated;
}

void tl_regions_add(tl_region region)
{
    tl_regions_remove(region.start, region.end);
    region.is_translated = false;
    absorb(&region, tl_region_at(region.start - 1));
    absorb(&region, tl_region_at(region.end));
    replace(region.start, region.end, new_node(region));
}

void tl_regions_protect(uint64_t start, uint64_t end, int protection)
{
    while (start < end) {
        const tl_region *next = tl_region_from(start);
        /* The break and System V segments are not in the map until they are protected. */
        tl_region piece = {.end = next ? next->start : end};
        if (next && next->start <= start)
            piece = *next;
        piece.start = start;
        start = piece.end = TL_MIN(piece.end, end);
        if (piece.protection != protection) {
            piece.protection = (uint8_t)protection;
            tl_regions_add(piece);
        }
    }
}

bool tl_regions_are_free(uint64_t start, uint64_t end)
{
    const tl_region *next = tl_region_from(start);
    return !next || next->start >= end;
}

/* The lowest start, from `start` up, at which `size` bytes are clear of the tree. */
static uint64_t fit_upwards(const region_node *tree, uint64_t start, uint64_t size)
{
    if (!tree || tree->end <= start || tree->start >= start + size)
        return start;
    if (tree->widest_gap < size)
        return tree->end;
    start = fit_upwards(tree->lower, start, size);
    if (tree->region.start >= start + size)
        return start;
    return fit_upwards(tree->higher, TL_MAX(start, tree->region.end), size);
}

/* The highest end, from `end` down, at which `size` bytes are clear of the tree. */
static uint64_t fit_downwards(const region_node *tree, uint64_t end, uint64_t size)
{
    if (!tree || tree->start >= end || tree->end + size <= end)
        return end;
    if (tree->widest_gap < size)
        return tree->start;
    end = fit_downwards(tree->higher, end, size);
    if (tree->region.end + size <= end)
        return end;
    return fit_downwards(tree->lower, TL_MIN(end, tree->region.start), size);
}

uint64_t tl_regions_place(uint64_t size, bool is_module)
{
    if (size > TL_MAPS_END)
        return 0;
    uint64_t start = is_module ? fit_upwards(root, TL_MODULES_START, size) : TL_MODULES_END;
    if (is_module && start + size <= TL_MODULES_END)
        return start;
    uint64_t end = fit_downwards(root, TL_MAPS_END, size);
    return end >= TL_MAPS_START + size ? end - size : 0;
}

bool tl_region_is_volatile(const tl_region *region)
{
    return region->is_shared || (region->protection & PROT_WRITE);
}
