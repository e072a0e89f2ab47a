/* How a run names the simulated processor that its figures come from. */
#ifndef TL_CORE_RUN_SIMULATOR_H
#define TL_CORE_RUN_SIMULATOR_H

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/exact/simulated.h"

/* The `source` of a simulated metric: "model 1", followed by every setting unless they are the
 * standard ones. Two figures are comparable only if these texts are equal. */
const char *tl_simulator_name(tl_arena *arena, unsigned version, const tl_sim_processor *processor);

/* Reads the value of a --simulate flag, which may be NULL or "". */
int tl_simulator_choose(const char *settings, tl_sim_processor *processor, tally_error *err);

#endif
