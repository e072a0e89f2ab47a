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

/* Both arrays are sorted by instructions. The functions add up to the whole profile; the lines
 * leave out code that has no line information. */
typedef struct {
    tl_cost *functions;
    size_t function_count;
    tl_cost *lines;
    size_t line_count;
    size_t mapped_size;
} tl_costs;

/* The strings belong to `symbols` and `profile`. Returns 0 or -ENOMEM. */
int tl_costs_fold(tl_costs *costs, tl_symbols *symbols, const tl_exact_profile *profile);
void tl_costs_release(tl_costs *costs);

#endif
