/* A run's costs as a call tree. Flame graphs, pprof, Callgrind, the ways to look at a profile in
 * browse.h and the causes of a change all draw on it. */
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
    TL_TREE_WALL,
    TL_TREE_SOURCES,
} tl_tree_source;

extern const char *const tl_tree_source_names[TL_TREE_SOURCES];

/* Consumers want each stack written out in full, so the cost of a file grows with this. */
enum { TL_DEEPEST_STACK = 2048 };

#define TL_CALLS "calls"
#define TL_NO_COST "%.100s was measured, and is 0 everywhere"
#define TL_IDLE_THREADS "(idle threads)" /* a root, in a tree of elapsed time */

/* A function or a span. Overloads, clones and instances of a template are one. */
typedef struct tl_tree_function {
    const char *name;          /* a function's brief one */
    const char *file, *module; /* where it is defined, or NULL */
    uint64_t line;
    bool is_library; /* the system's, or a heading such as "(unknown callers)" */
    uint64_t size;   /* how many distinct instructions of its own ran; 0 if that is unknown */
} tl_tree_function;

typedef struct tl_tree_node {
    const char *name, *file, *module;
    uint64_t line;  /* in a tree by line, where its own cost lies and its children are called */
    int64_t parent; /* an earlier node, or -1 */
    size_t depth;
    size_t function;
    double calls; /* NaN if unknown. By line, one of a function's nodes has them for the others */
    bool inlined;
} tl_tree_node;

/* A metric that adds up. */
typedef struct tl_tree_column {
    const char *metric, *unit;
    tl_reals selves;    /* of the first nodes; see tl_tree_self */
    tl_reals variances; /* of those, where they come from samples */
    bool estimated;     /* some figure comes from samples, or was scaled */
    bool any, gaps;     /* some node has a figure; some node's is missing */
} tl_tree_column;

/* It shares text with its run. Failure shows in the arena. */
typedef struct tl_tree {
    tl_arena *arena;
    tl_tree_source source;
    bool by_line;           /* frames of one function differ if their lines do */
    bool per_step;          /* its figures are benchmarks' */
    const char *no_callers; /* why every function is a root, or NULL */
    bool cut;               /* some paths lack some of their callers */
    TL_LIST(tl_tree_function) functions;
    TL_LIST(tl_tree_node) nodes;
    TL_LIST(tl_tree_column) columns; /* none, if the run lacks this source */
    TL_LIST(int64_t) leaves;         /* of samples: the node that each stack was charged to */
    tl_index index, function_index;
} tl_tree;

/* The tree of one of a run's benchmarks, with no root of its own; or with NULL, of the run. Of a
 * run of benchmarks, each root is then a benchmark. */
tl_tree tl_tree_within(tl_arena *arena, const tl_run *run, const tl_run_benchmark *benchmark,
                       tl_tree_source source, bool by_line);

/* The tree that `source` names, or else the first that has `metric`, which becomes its first
 * column. Either may be NULL. */
int tl_tree_choose(tl_arena *arena, const tl_run *run, const char *source, const char *metric,
                   bool by_line, tl_tree *tree, tally_error *err);

/* What a reader must know of a column, such as "estimated"; or "". */
const char *tl_tree_caveat(const tl_tree_column *column);

/* A node's own cost, without its children's; NaN if it is missing. */
double tl_tree_self(const tl_tree_column *column, size_t node);

/* Each node's cost with its children's, and after the last, the whole tree's. What is missing
 * counts for nothing. NULL when out of memory. */
double *tl_tree_totals(const tl_tree *tree, const tl_tree_column *column);

/* Whether a library inlined this into itself. The STL and Rust's std inline a dozen calls deep,
 * which would leave no room for the user's code, so the call tree and the bottom-up tree count such
 * a node as its parent. */
bool tl_tree_is_folded(const tl_tree *tree, const tl_tree_node *node);

/* For each node, whether its function is also among its callers. NULL when out of memory. */
bool *tl_tree_recursions(const tl_tree *tree);

/* For formats that hold only whole numbers: nothing for what is missing, and costs per step as
 * costs per TL_WHOLE_STEPS. */
enum { TL_WHOLE_STEPS = 1000 };
uint64_t tl_tree_whole(const tl_tree *tree, double cost);

/* For building a tree. Each gives -1 or 0 when out of memory, and takes -1 for no node. */
size_t tl_tree_add_function(tl_tree *tree, tl_tree_function function);
int64_t tl_tree_add_child(tl_tree *tree, int64_t parent, size_t function, const char *file,
                          uint64_t line, bool inlined);
tl_tree_column *tl_tree_charge(tl_tree *tree, int64_t node, const char *metric, const char *unit,
                               double cost);
void tl_tree_add_calls(tl_tree *tree, int64_t node, double calls);
void tl_tree_add_code(tl_tree *tree, int64_t root, const tl_run_code *code);

#endif
