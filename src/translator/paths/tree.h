/* The distinct call paths of one thread, as a tree. */
#ifndef TL_TRANSLATOR_PATHS_TREE_H
#define TL_TRANSLATOR_PATHS_TREE_H

#include "core/exact/result.h"

typedef struct {
    uint64_t site, function; /* the call's place, and the address that it led to */
    uint64_t place;          /* the function's */
    int64_t calls, instructions;
    uint32_t parent, next_in_bucket;
    uint32_t runs_as; /* itself, or its parent if it is a recursive call or beyond a limit */
    uint32_t depth, generation;
    uint32_t record; /* its place among those being handed in, from 1; otherwise 0 */
} tl_path_node;

enum { TL_PATH_BUCKETS = 1 << 18, TL_ABOVE_ROOTS = 0 /* the node whose children are the roots */ };

typedef struct {
    uint32_t count;
    uint32_t buckets[TL_PATH_BUCKETS];
    _Alignas(64) tl_path_node nodes[TL_THREAD_PATHS];
    tl_sim_costs simulated[]; /* for each node, in ticks, when simulating */
} tl_path_tree;

size_t tl_tree_size(void);

/* Raised when code is unmapped, since other code may then take its addresses. */
extern uint32_t tl_tree_generation;

/* The node for a call, which is made if it is new. At a limit, that is `parent` itself. */
tl_path_node *tl_tree_find(tl_path_tree *tree, uint32_t parent, uint64_t site, uint64_t function);

static inline uint32_t *tl_tree_bucket(tl_path_tree *tree, uint32_t parent, uint64_t site,
                                       uint64_t function)
{
    return &tree->buckets[(parent * 0x9e37 + site + (function >> 4)) % TL_PATH_BUCKETS];
}

/* The same, and faster for a node that is first in its bucket. */
static inline tl_path_node *tl_tree_child(tl_path_tree *tree, uint32_t parent, uint64_t site,
                                          uint64_t function)
{
    tl_path_node *node = &tree->nodes[*tl_tree_bucket(tree, parent, site, function)];
    return node->parent == parent && node->site == site && node->function == function &&
                   node->generation == tl_tree_generation
               ? node
               : tl_tree_find(tree, parent, site, function);
}

/* Clears the costs, having first entered them in the ledger if `hand_in` is set. `remainders`
 * carries fractions of a cycle from one tree to the next, so that the trees add up to the total. */
void tl_tree_settle(tl_path_tree *tree, bool hand_in, int64_t remainders[TL_SIM_COUNTS]);

#endif
