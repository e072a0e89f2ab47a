/* Exact call paths: what each function cost under each chain of callers. */
#ifndef TL_CORE_RUN_PATHS_H
#define TL_CORE_RUN_PATHS_H

#include "core/base/index.h"
#include "core/json/shape.h"

/* Each `self` has a figure for each of the paths' metrics, and leaves out zeros at its end. In a
 * benchmark, costs and calls are per step. */

/* A source line's own cost, over all paths. Line 0 has what lies in no line of the function. */
typedef struct tl_path_line {
    uint64_t line;
    tl_reals self;
} tl_path_line;

typedef struct tl_path_function {
    const char *name, *module, *file;
    uint64_t line; /* where it is defined */
    TL_LIST(tl_path_line) lines;
    uint64_t size; /* how many distinct instructions of its own ran */
} tl_path_function;

typedef struct tl_run_path {
    int64_t parent;    /* an earlier path, or -1 */
    uint64_t function; /* an index, which a reader must check */
    uint64_t line;     /* of the call, in the parent's file */
    bool inlined;
    double calls; /* NaN if it is inlined, or its callers are unknown */
    tl_reals self;
} tl_run_path;

typedef struct tl_run_paths {
    tl_strings metrics;
    TL_LIST(tl_path_function) functions;
    TL_LIST(tl_run_path) nodes;
    bool cut; /* the translator reached a limit, so some calls' costs are their callers' */
    const char *missing; /* why the callers are unknown, so that each function is a root */
} tl_run_paths;

extern const tl_shape tl_paths_shape;

/* Past this many, the cheapest paths are gathered under their callers as TL_SMALL_CALLS. */
enum { TL_MOST_CALL_PATHS = 50000 };
#define TL_SMALL_CALLS "(small calls)"

static inline double tl_path_cost(const tl_reals *self, size_t metric)
{
    return metric < self->count ? self->items[metric] : 0;
}

/* Finds each function, line and path, adding those that are new. It shares the text that it is
 * given. Failure shows in the arena, and then `paths` may be NULL. */
typedef struct tl_path_builder {
    tl_arena *arena;
    tl_run_paths *paths;
    tl_index functions, nodes, lines;
    TL_LIST(size_t) line_places; /* of each key in `lines`, its place in its function plus one */
} tl_path_builder;

/* The paths go in `arena`, and what only the builder needs in `scratch`. */
tl_path_builder tl_path_builder_start(tl_arena *arena, tl_arena *scratch);
size_t tl_paths_function(tl_path_builder *builder, tl_path_function function);

/* Adds `path.calls` to the path that is like it. Returns that one's index, or -1. */
int64_t tl_paths_enter(tl_path_builder *builder, tl_run_path path);

void tl_paths_charge(tl_path_builder *builder, int64_t path, size_t metric, double cost);
void tl_paths_charge_line(tl_path_builder *builder, size_t function, uint64_t line, size_t metric,
                          double cost);

/* Adds the costliest TL_MOST_CALL_PATHS of `from`, with its figures divided by `steps`. With
 * `joins`, it is another measurement of the same work, and gives only the metrics that are new. */
void tl_paths_add(tl_path_builder *builder, const tl_run_paths *from, double steps, bool joins);

/* The sum of two, or with `joins`, their join. NULL if either is, or if memory runs out. */
tl_run_paths *tl_paths_combine(tl_arena *arena, const tl_run_paths *a, const tl_run_paths *b,
                               bool joins);

/* A function's cost is known by path, and by line, but not by both. This takes one path's `cost`
 * from what is `left` in each of `count` places, in proportion, and stores the parts in `taken`.
 * Done for each path in turn, it keeps both totals, and with `whole`, every figure whole.
 * Returns what the places could not supply. */
double tl_apportion(double cost, double *left, double *taken, size_t count, bool whole);

#endif
