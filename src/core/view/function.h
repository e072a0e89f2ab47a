/* One function of a tree: what calls it, what it calls, and what its lines cost. */
#ifndef TL_CORE_VIEW_FUNCTION_H
#define TL_CORE_VIEW_FUNCTION_H

#include "core/view/tree.h"

/* The calls from one line to one function. */
typedef struct tl_call_cost {
    size_t function;  /* the caller or the callee, in the tree */
    const char *file; /* of the call */
    uint64_t line;
    double cost, calls; /* `calls` is NaN if unknown */
    bool inlined;
} tl_call_cost;

typedef struct tl_line_cost {
    uint64_t line; /* 0 for what lies in no line of the function */
    double self, total;
    const char *text; /* NULL if it is unknown */
} tl_line_cost;

typedef TL_LIST(tl_call_cost) tl_call_costs;
typedef TL_LIST(tl_line_cost) tl_line_costs;

/* Even with recursion, the callers add up to `total`. So do the lines, and the callees with `self`.
 * Calls are listed costliest first, and lines in order. */
typedef struct tl_function_costs {
    size_t function;
    double self, total, calls;
    tl_call_costs callers, callees;
    tl_line_costs lines;
} tl_function_costs;

typedef TL_LIST(tl_function_costs) tl_functions_costs;

/* The costliest `limit` functions that `patterns` names, of a tree by line. A function answers to
 * its brief name, its full one, and its last part after "::". */
tl_functions_costs tl_functions_named(const tl_tree *tree, const tl_tree_column *column,
                                      const char *patterns, size_t limit);

/* Where it is defined, as "vec.c:7", or else its module; "" if neither is known. */
const char *tl_function_place(tl_arena *arena, const tl_tree_function *function);

/* The entry for a line, which is added in its place if it is new. NULL when out of memory. */
tl_line_cost *tl_line_at(tl_arena *arena, tl_line_costs *lines, uint64_t line);

/* A line as it was and as it is. Either may be NULL. */
typedef struct tl_line_pair {
    const tl_line_cost *old, *new;
} tl_line_pair;

typedef TL_LIST(tl_line_pair) tl_line_pairs;

/* Pairs the lines of two versions of a function, whose definition moved down by `shift` lines. An
 * edit moves the lines below it, so they are matched by their order, costs and text. */
tl_line_pairs tl_lines_align(tl_arena *arena, const tl_line_costs *old, const tl_line_costs *new,
                             int64_t shift);

#endif
