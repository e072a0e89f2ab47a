/* Which events can be had, and which can run together. Both are found by trying. */
#ifndef TL_RUNTIME_METER_PERF_PLAN_H
#define TL_RUNTIME_METER_PERF_PLAN_H

#include "runtime/meter/perf_group.h"
#include "runtime/meter/pmu.h"
#include "runtime/meter/source.h"

typedef struct tl_plan {
    tl_core_pmus cores;
    TL_LIST(tl_team) teams;
} tl_plan;

/* Puts each perf metric of the meter in a team, or loses it. Fails only for TALLY_PINNED. */
int tl_plan_make(tl_plan *plan, tally_meter *meter, tally_error *err);

/* How many groups a team needs on each thread, and the core type of each. */
static inline unsigned tl_plan_copies(const tl_plan *plan, const tl_team *team)
{
    return team->portable && plan->cores.count > 1 ? plan->cores.count : 1;
}

static inline uint32_t tl_plan_core_type(const tl_plan *plan, const tl_team *team, unsigned copy)
{
    return tl_plan_copies(plan, team) > 1 ? plan->cores.types[copy] : 0;
}

#endif
