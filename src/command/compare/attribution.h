/* Divides the difference between two call trees among the user's own functions.
 *
 * A library's cost belongs to the nearest caller that is the user's. A function that costs more
 * only because it is called more passes that on to whoever calls it more. Functions that were
 * renamed are taken as one, and cost that only moved from one function to another cancels out. */
#ifndef TL_COMMAND_COMPARE_ATTRIBUTION_H
#define TL_COMMAND_COMPARE_ATTRIBUTION_H

#include "core/run/comparison.h"
#include "core/view/function.h"

enum { TL_OLD, TL_NEW, TL_SIDES };

/* A change is followed in the metric itself, and in what tells its kind. */
enum {
    TL_OF_METRIC,
    TL_OF_INSTRUCTIONS,
    TL_OF_COMPUTE,
    TL_OF_MEMORY,
    TL_OF_BRANCHES,
    TL_OF_KERNEL,
    TL_OF_ATOMICS,
    TL_OF_SYSCALLS, /* their kernel cycles; or their number, if it is the metric or all there is */
    TL_CHANGE_FIGURES
};

typedef struct tl_change_sum {
    double old; /* of the metric */
    double by[TL_CHANGE_FIGURES];
} tl_change_sum;

/* A function's own code, or its calls to one other function. */
typedef struct tl_code_part {
    size_t owner;
    const char *callee; /* NULL for its own code */
    int64_t own_callee; /* the callee's index if it is the user's, or -1 */
    double costs[TL_SIDES], calls[TL_SIDES];
    tl_line_costs lines[TL_SIDES];
    double change; /* what of its owner's lies here */
} tl_code_part;

/* A library function that made system calls for an owner. */
typedef struct tl_kernel_entry {
    const char *name;
    double change;
} tl_kernel_entry;

typedef struct tl_own_function {
    const char *name, *former_name;
    const tl_tree_function *sides[TL_SIDES]; /* NULL where it did not run */
    bool is_library;                         /* none of the user's functions calls it */
    double costs[TL_SIDES];                  /* its own, with the libraries' that it calls */
    double calls[TL_SIDES];                  /* from outside itself */
    bool is_inlined[TL_SIDES];               /* somewhere, so `calls` is not the whole count */
    tl_line_costs work[TL_SIDES];            /* its own instructions, by line */
    double frequency;                        /* how many times as often it runs; 0 if unknown */
    double variance;                         /* of its change, where costs were sampled */
    TL_LIST(size_t) parts, callers;          /* indexes of parts */
    TL_LIST(tl_kernel_entry) kernel;
    tl_change_sum change; /* that it answers for */
} tl_own_function;

typedef struct tl_blame {
    tl_arena *arena;
    TL_LIST(tl_own_function) functions;
    TL_LIST(tl_code_part) parts;
    tl_index names, part_index;
    double totals[TL_SIDES];
    bool is_simulated;
} tl_blame;

static inline double tl_change_of(const tl_own_function *function)
{
    return function->change.by[TL_OF_METRIC];
}

static inline bool tl_is_one_sided(const tl_own_function *function)
{
    return !function->sides[TL_OLD] || !function->sides[TL_NEW];
}

/* Whether its cost moved with the caches or the branch predictor, and its instructions did not. */
bool tl_only_stalls_differ(const tl_own_function *function);

/* Of its calls into the kernel, those that changed most in the direction of this sign; or NULL. */
const char *tl_main_kernel_entry(const tl_own_function *function, double direction);

/* The lines of a part as they were and as they are. */
tl_line_pairs tl_part_lines(const tl_blame *blame, const tl_code_part *part);

typedef struct tl_compared_tree {
    const tl_tree *tree; /* by line */
    double scale;        /* its figures are multiplied by this */
    const char *within;  /* only what lies in functions of this name counts; NULL for all */
} tl_compared_tree;

/* `counted` is the same code's blame for exact instructions, which says how often functions are
 * called; or NULL. The changes of the functions add up to that of the trees. */
tl_blame tl_blame_change(tl_arena *arena, const tl_compared_tree trees[TL_SIDES],
                         const char *metric, const tl_blame *counted);

/* Completes a cause that has its kind, metric and unit. Its text goes in `arena`. */
void tl_cause_describe(tl_arena *arena, tl_cause *cause, const tl_blame *blame,
                       const tl_own_function *function);

/* The steps of tl_blame_change. Each function starts with the change in its own cost. */
typedef struct tl_renaming {
    const char *old, *new;
} tl_renaming;
typedef TL_LIST(tl_renaming) tl_renamings;

tl_blame tl_blame_gather(tl_arena *arena, const tl_compared_tree trees[TL_SIDES],
                         const char *metric, const tl_renamings *renamings);
tl_renamings tl_blame_find_renamings(const tl_blame *blame);

#endif
