/* Where cycles and misses are charged: to the core's totals, and to an instruction when profiling.
 *
 * The clock is the moment at which everything so far has retired. Whatever moves it further than
 * it would have gone anyway is charged for the difference, and the rest of its advance is compute.
 * So the kinds of cycles add up, and overlapping misses are not charged twice. */
#ifndef TL_TRANSLATOR_MODEL_CHARGE_H
#define TL_TRANSLATOR_MODEL_CHARGE_H

#include "translator/model/core.h"
#include "translator/model/costs.h"
#include "translator/runtime.h"

static inline void tl_charge(tl_core *core, uint32_t operation, unsigned count, uint64_t amount)
{
    core->totals.value[count] += amount;
    if (tl_operation_costs)
        tl_costs_add(operation, count, amount);
}

/* Nothing retires before `until`, where `expected` was due. */
static inline void tl_stall(tl_core *core, uint32_t operation, unsigned kind, tl_moment expected,
                            tl_moment until)
{
    tl_moment *retired = &core->at.registers[TL_XMM_RETIRED];
    tl_moment from = TL_MAX(*retired, expected);
    uint32_t ticks = TL_MAX(until, from) - from;
    *retired = TL_MAX(*retired, until);
    tl_charge(core, operation, kind, ticks);
    if (tl_operation_costs)
        tl_costs_add(operation, TL_COST_STALLED, ticks);
}

/* The whole core stands still. No moment moves, so this may be of any length. */
static inline void tl_stand_still(tl_core *core, uint32_t operation, unsigned kind, uint64_t ticks)
{
    core->totals.value[TL_SIM_CYCLES] += ticks;
    tl_charge(core, operation, kind, ticks);
}

#endif
