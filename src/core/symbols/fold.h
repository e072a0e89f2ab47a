/* Folds a per-address profile into costs per function and per source line. */
#ifndef TL_CORE_SYMBOLS_FOLD_H
#define TL_CORE_SYMBOLS_FOLD_H

#include "core/exact/result.h"
#include "core/symbols/symbols.h"

typedef struct {
    const char *name;   /* the function, or "module+0xoffset" of its start; never NULL */
    const char *module; /* its path */
    const char *file;   /* NULL when unknown. For a function: that of its first instruction run */
    unsigned line;
    /* Self costs, which include inlined calls. They are never all 0. */
    int64_t instructions;
    tl_sim_costs simulated;
} tl_cost;

typedef TL_LIST(tl_cost) tl_cost_list;

/* Both are sorted by instructions. The functions add up to the whole profile; the lines leave out
 * code that has no line information. */
typedef struct {
    tl_cost_list functions, lines;
} tl_costs;

/* It shares text with `symbols` and `profile`. Failure shows in the arena. */
tl_costs tl_costs_fold(tl_arena *arena, tl_symbols *symbols, const tl_exact_profile *profile);

#endif
