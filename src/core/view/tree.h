/* A run's costs as a call tree, which is what flame graphs, pprof and Callgrind all show. */
#ifndef TL_CORE_VIEW_TREE_H
#define TL_CORE_VIEW_TREE_H

#include "core/base/error.h"
#include "core/base/index.h"
#include "core/run/run.h"

typedef enum tl_tree_source {
    TL_TREE_CPU,
    TL_TREE_HEAP,
    TL_TREE_SPANS,
    TL_TREE_EXACT,
    TL_TREE_BENCHMARKS,
    TL_TREE_SOURCES,
} tl_tree_source;

extern const char *const tl_tree_source_names[TL_TREE_SOURCES];

/* Consumers want each stack written out in full, so the cost of a file grows with this. */
enum { TL_DEEPEST_STACK = 2048 };

typedef struct tl_tree_node {
    const char *name, *file, *module;
    uint64_t line;
    int64_t parent; /* an earlier node, or -1 */
    size_t depth;
    double calls; /* NaN if unknown */
} tl_tree_node;

/* A metric that adds up. */
typedef struct tl_tree_column {
    const char *metric, *unit;
    tl_reals selves; /* of the first nodes; see tl_tree_self */
    bool estimated;  /* some figure comes from samples, or was scaled */
    bool any, gaps;  /* some node has a figure; some node's is missing */
} tl_tree_column;

/* It shares text with its run. Failure shows in the arena. */
typedef struct tl_tree {
    tl_arena *arena;
    tl_tree_source source;
    bool by_line;  /* frames of one function differ if their lines do */
    bool per_step; /* each root is a benchmark */
    TL_LIST(tl_tree_node) nodes;
    TL_LIST(tl_tree_column) columns; /* none, if the run lacks this source */
    tl_index index;
    bool estimating; /* while it is built: the costs that come now are estimates */
} tl_tree;

tl_tree tl_tree_of(tl_arena *arena, const tl_run *run, tl_tree_source source, bool by_line);

/* The tree that `source` names, or else the first that has `metric`, which becomes its first
 * column. Either may be NULL. */
int tl_tree_choose(tl_arena *arena, const tl_run *run, const char *source, const char *metric,
                   bool by_line, tl_tree *tree, tally_error *err);

/* What a reader must know of a column, such as "estimated"; or "". */
const char *tl_tree_caveat(const tl_tree_column *column);

/* A node's own cost, without its children's; NaN if it is missing. */
double tl_tree_self(const tl_tree_column *column, size_t node);

/* The same for formats that hold only whole numbers: nothing for what is missing, and costs per
 * step as costs per TL_WHOLE_STEPS. */
enum { TL_WHOLE_STEPS = 1000 };
uint64_t tl_tree_whole(const tl_tree *tree, double cost);

#endif
