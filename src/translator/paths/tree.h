/* The distinct call paths of each thread, as a tree of nodes, and the counters on them.
 *
 * A node counts the runs of each block of its function, so costs are known by path and by address
 * at once. Translated code finds a counter at a fixed offset in the current node, which is called
 * a slot. Every way from one node to another has a cell, and so has code that has no slot. Cells
 * are in a hash table that translated code searches too, but the first way that a branch takes is
 * also copied to slots.
 *
 * Only a node's own thread writes its counters. All else needs the lock. */
#ifndef TL_TRANSLATOR_PATHS_TREE_H
#define TL_TRANSLATOR_PATHS_TREE_H

#include "core/exact/result.h"
#include "translator/layout.h"
#include "translator/paths/functions.h"

/* What has become of a counter's runs: how many have been weighed, and what they came to. */
typedef struct {
    uint64_t seen;
    int64_t total;
} tl_weighed_runs;

typedef struct tl_path_node {
    struct tl_path_node *parent;  /* the top of a thread's tree has none, and is no path */
    struct tl_path_node *runs_as; /* itself, or the ancestor that a recursive call stays in */
    struct tl_path_node *next_in_bucket, *next_made, *next_active;
    struct tl_path_cell *cells;
    const tl_code_function *function;
    tl_sim_costs *simulated; /* in ticks; NULL unless simulating */
    uint64_t entry, place;   /* the address that it was entered at, and that as the ledger has it */
    uint64_t site;           /* the place of the call or jump */
    int64_t uncounted_syscalls;
    uint32_t record; /* its place in the ledger, from 1, while costs are handed in; otherwise 0 */
    uint16_t depth;
    bool is_jump;              /* it shares its parent's stack frame */
    bool is_active, is_recent; /* for weighing: see costs.c */

    /* Counters and edges. Where only brackets are profiled, a tl_weighed_runs for each slot
     * follows. */
    uint64_t slots[];
} tl_path_node;

/* All that translated code needs in order to count, and to go to another node. */
typedef struct {
    uint64_t runs;
    tl_path_node *leads_to; /* NULL if it only counts */
    uint64_t target_key;    /* a direct branch's slots leave this out */
} tl_path_edge;

/* No branch leads to the cache, so an edge that is still empty matches no target. */
#define TL_TARGET_KEY(target) ((target)-TL_CACHE_START)

typedef struct tl_path_cell {
    /* Translated code searches by these, and compares only low halves. */
    _Alignas(32) tl_path_edge own_edge;
    struct tl_path_cell *next_in_bucket;
    uint32_t node, site;

    tl_path_edge *edge;   /* its own, or a copy in the site's slots, which then has the runs */
    tl_path_node *callee; /* each run is a call of this, unless it is NULL */
    struct tl_path_cell *next_of_node;
    tl_weighed_runs weighed;
    uint32_t block, instructions; /* each run is one of this block's first instructions too */
} tl_path_cell;

enum { TL_CELL_BUCKETS = 1 << 16 };

/* Spreads the numbers of sites over the hash table. */
#define TL_SITE_SPREAD 0x9e3779b1U

extern tl_path_cell *tl_cell_buckets[TL_CELL_BUCKETS];
extern tl_path_node *tl_first_node; /* the rest follow by `next_made` */

bool tl_tree_start(void);

/* The top of a new thread's tree. Its children are the roots. */
tl_path_node *tl_tree_add_top(void);

/* The node for a call or a jump, which is made if it is new. At a limit it hangs from an ancestor
 * of `parent`. */
tl_path_node *tl_tree_child(tl_path_node *parent, uint64_t site, uint64_t entry, bool is_jump);

/* The same path in the tree under `top`, for a fibre that has moved to another thread. */
tl_path_node *tl_tree_adopt(tl_path_node *top, tl_path_node *node);

/* NULL if there is none. `target` is 0 unless the site is an indirect branch. */
tl_path_cell *tl_tree_find_cell(const tl_path_node *node, uint32_t site, uint64_t target);
tl_path_cell *tl_tree_add_cell(tl_path_node *node, tl_path_cell model, uint64_t target);

/* Counts what translated code does not: a call of `callee`, or a block's first instructions. */
void tl_tree_count_call(tl_path_node *callee);
void tl_tree_count_part(tl_path_node *node, uint32_t block, uint32_t instructions);

/* Writes code that mixes the 32 bits at `offset` from r10 into ecx, as the hash table does. That
 * gives 0 if and only if the two were equal, so it also compares them, and it sets no flag. */
void tl_put_mix(int32_t offset);

#endif
