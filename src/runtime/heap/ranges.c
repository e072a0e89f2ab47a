/* A treap: a search tree by address, and a heap by the address's hash, which keeps it balanced.
 * Nothing here recurses, since it runs on the host's stack. */
#include "runtime/heap/ranges.h"

#include "core/base/memory.h"
#include "runtime/journal/journal.h"

typedef struct range_node {
    tl_mapping mapping;
    struct range_node *lower, *higher;
} range_node;

static range_node *root, *spare; /* spare nodes are chained by `higher` */
static tl_arena arena;

static uint64_t priority_of(const range_node *node)
{
    return tl_mix(0, tl_mix(0, node->mapping.start));
}

static range_node **step_towards(range_node *node, uintptr_t start)
{
    return start < node->mapping.start ? &node->lower : &node->higher;
}

bool tl_ranges_add(const tl_mapping *mapping)
{
    range_node *node = spare ? spare : tl_arena_alloc(&arena, 1, sizeof *node);
    if (!node)
        return false;
    spare = node->higher;
    node->mapping = *mapping;
    range_node **link = &root;
    while (*link && priority_of(*link) > priority_of(node))
        link = step_towards(*link, mapping->start);
    /* The new node takes this place, and what was below it is split between its two sides. */
    range_node **lower = &node->lower, **higher = &node->higher;
    for (range_node *rest = *link; rest; rest = *step_towards(rest, mapping->start)) {
        if (rest->mapping.start < mapping->start) {
            *lower = rest;
            lower = &rest->higher;
        } else {
            *higher = rest;
            higher = &rest->lower;
        }
    }
    *lower = *higher = NULL;
    *link = node;
    return true;
}

bool tl_ranges_find(uintptr_t start, uintptr_t end, tl_mapping *found)
{
    const range_node *lowest = NULL;
    for (const range_node *node = root; node;) {
        lowest = node->mapping.end > start ? node : lowest;
        node = node->mapping.end > start ? node->lower : node->higher;
    }
    if (!lowest || lowest->mapping.start >= end || start >= end)
        return false;
    *found = lowest->mapping;
    return true;
}

void tl_ranges_remove(uintptr_t start)
{
    range_node **link = &root;
    while (*link && (*link)->mapping.start != start)
        link = step_towards(*link, start);
    range_node *node = *link;
    if (!node)
        return;
    range_node *lower = node->lower, *higher = node->higher;
    while (lower && higher) {
        if (priority_of(lower) > priority_of(higher)) {
            *link = lower;
            link = &lower->higher;
            lower = *link;
        } else {
            *link = higher;
            link = &higher->lower;
            higher = *link;
        }
    }
    *link = lower ? lower : higher;
    node->higher = spare;
    spare = node;
}

void tl_ranges_clear(void)
{
    root = spare = NULL;
    arena = (tl_arena){0};
}
