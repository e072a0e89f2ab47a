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
    core->totals.value[count] += (int64_t)amount;
    if (tl_operation_costs)
        tl_costs_add(operation, count, amount);
}

TL_INLINE unsigned tl_kind_of(tl_stall_cause cause)
{
    return cause == TL_WRONG_BRANCH ? TL_SIM_BRANCH_CYCLES : TL_SIM_MEMORY_CYCLES;
}

TL_INLINE void tl_add_to_estimate(tl_core *core, tl_estimate *estimate, uint32_t ticks)
{
    if (TL_UNLIKELY(!estimate->runs++))
        tl_estimate_changed(core, estimate);
    estimate->ticks += ticks;
}

/* Nothing retires before `until`, where `expected` was due. Returns the delay. */
TL_INLINE uint32_t tl_delay(tl_core *core, uint32_t operation, unsigned kind, tl_moment expected,
                            tl_moment until)
{
    tl_moment *retired = &core->at.registers[TL_XMM_RETIRED];
    tl_moment from = TL_MAX(*retired, expected);
    uint32_t ticks = TL_MAX(until, from) - from;
    *retired = TL_MAX(*retired, until);
    core->block_ticks += ticks;
    tl_charge(core, operation, kind, ticks);
    return ticks;
}

/* A gap cannot see why a load that hits in L1 would wait, so there the delay is part of the block's
 * own cost, and counts as compute. */
TL_INLINE void tl_stall_on_hit(tl_core *core, uint32_t operation, uint64_t block,
                               tl_moment expected, tl_moment until)
{
    core->blocks[block].estimate.ticks +=
        tl_delay(core, operation, TL_SIM_MEMORY_CYCLES, expected, until);
}

TL_INLINE void tl_stall(tl_core *core, uint32_t operation, tl_stall_cause cause, tl_moment expected,
                        tl_moment until)
{
    uint32_t ticks = tl_delay(core, operation, tl_kind_of(cause), expected, until);
    if (tl_times_everything)
        return;
    tl_add_to_estimate(core, &core->sampling.stalls[cause][operation % TL_STALL_SLOTS], ticks);
    tl_add_to_estimate(core, &core->sampling.all_stalls[cause], ticks);
}

/* The whole core stands still. No moment moves, so this may be of any length. */
static inline void tl_stand_still(tl_core *core, uint32_t operation, unsigned kind, uint64_t ticks)
{
    core->totals.value[TL_SIM_CYCLES] += (int64_t)ticks;
    tl_charge(core, operation, kind, ticks);
}

/* In a gap, a stall costs what the instruction's did when timed, or else what all of its cause did.
 * Returns whether it is time to learn that anew. */
TL_INLINE bool tl_estimate_stalls(tl_core *core, uint32_t operation, tl_stall_cause cause,
                                  uint32_t count)
{
    tl_estimate *own = &core->sampling.stalls[cause][operation % TL_STALL_SLOTS];
    uint64_t mean = (own->weight ? own : &core->sampling.all_stalls[cause])->mean;
    uint64_t sum = own->fraction + count * mean;
    own->fraction = sum % (1 << TL_MEAN_BITS);
    tl_stand_still(core, operation, tl_kind_of(cause), sum >> TL_MEAN_BITS);
    own->allowance -= (int32_t)count;
    return tl_has_gone_stale(own);
}

#endif
