/* What one function did to change a cost: where, by calling what, and of which kind. */
#ifndef TL_COMMAND_COMPARE_CAUSE_H
#define TL_COMMAND_COMPARE_CAUSE_H

#include "command/compare/attribution.h"
#include "core/run/comparison.h"

/* Completes a cause that has its kind, metric and unit. Its text goes in `arena`. */
void tl_cause_describe(tl_arena *arena, tl_cause *cause, const tl_blame *blame,
                       const tl_own_function *function);

#endif
