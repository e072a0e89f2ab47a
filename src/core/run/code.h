/* What the counting translator saw: how it was set up, and where the instructions ran. */
#ifndef TL_CORE_RUN_CODE_H
#define TL_CORE_RUN_CODE_H

#include "core/run/paths.h"
#include <stdint.h>

/* A function's or a line's own costs. In a benchmark, they are per step. */
typedef struct tl_run_cost {
    const char *name, *module, *file;
    uint64_t line;
    double instructions;
    tl_amounts simulated; /* by metric; one that is left out is 0 */
} tl_run_cost;

typedef TL_LIST(tl_run_cost) tl_run_costs;

typedef struct tl_run_code {
    const char *cpu_level;
    const char *start; /* where counting starts */
    uint64_t processes;
    uint64_t warm_up_steps, simulated_steps; /* that a benchmark took on the simulated processor */
    tl_run_costs functions, lines;           /* those with the most instructions first */
    tl_run_paths *paths;                     /* NULL in a run of the first release */
    const char *missing;                     /* why there are none, or why they have no names */
} tl_run_code;

extern const tl_shape tl_code_shape;

/* Whether its functions have simulated costs. */
bool tl_code_is_simulated(const tl_run_code *code);

/* The cost in exact-instructions, or in one of the simulator's metrics. */
double tl_cost_value(const tl_run_cost *cost, const char *metric);

/* Gives the functions and lines of `code` the simulated costs that another run of the same steps
 * found. What only that run executed is added, with no instructions. */
void tl_code_add_simulated(tl_arena *arena, tl_run_code *code, const tl_run_code *simulated);

#endif
