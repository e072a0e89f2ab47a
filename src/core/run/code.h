/* What the counting translator saw: how it was set up, and where the instructions ran. */
#ifndef TL_CORE_RUN_CODE_H
#define TL_CORE_RUN_CODE_H

#include "core/json/shape.h"
#include <stdint.h>

typedef struct tl_run_cost {
    const char *name, *module, *file;
    uint64_t line;
    double instructions; /* self cost; in a benchmark, per step */
} tl_run_cost;

typedef TL_LIST(tl_run_cost) tl_run_costs;

typedef struct tl_run_code {
    const char *cpu_level;
    const char *start; /* where counting starts */
    uint64_t processes;
    tl_run_costs functions, lines; /* costliest first */
    const char *missing;           /* why there are none, or why they have no names */
} tl_run_code;

extern const tl_shape tl_code_shape;

#endif
