/* Simulated costs by instruction, for the profile. */
#ifndef TL_TRANSLATOR_MODEL_COSTS_H
#define TL_TRANSLATOR_MODEL_COSTS_H

#include "core/exact/result.h"
#include "translator/scan.h"

/* NULL unless profiling. */
extern struct tl_operation_cost *tl_operation_costs;

bool tl_costs_start(void);

/* Notes where a new block's instructions came from. */
void tl_costs_add_block(uint32_t number, uint32_t first_operation, const tl_block_plan *plan);

/* Adds to one of tl_sim_counts' counts, at the profile's present weight. Cycles are in ticks. */
void tl_costs_add(uint32_t operation, unsigned count, uint64_t amount);

/* Adds costs whose cycles are in ticks to `sum`, whose cycles are whole. `remainders` carries each
 * kind's odd ticks on to the next call, so that none are lost. */
void tl_add_in_cycles(tl_sim_costs *sum, const tl_sim_costs *ticks, tl_sim_costs *remainders);

/* Clears the costs, having first entered them in the ledger if `hand_in` is set. */
void tl_costs_flush(bool hand_in);

#endif
