/* Which events can be had, and which can run together. Both are found by trying. */
#ifndef TL_RUNTIME_METER_PERF_PLAN_H
#define TL_RUNTIME_METER_PERF_PLAN_H

#include "runtime/meter/perf_group.h"
#include "runtime/meter/pmu.h"
#include "runtime/meter/source.h"

typedef struct tl_plan {
    tl_core_pmus cores;
    TL_LIST(tl_event_set) sets;
} tl_plan;

/* Puts each perf metric of the meter in a set, or loses it. Fails only for TALLY_PINNED. */
int tl_plan_make(tl_plan *plan, tally_meter *meter, tally_error *err);

/* The bits of all of a hybrid processor's types of core; 0 if it has only one. */
static inline unsigned tl_all_core_types(const tl_plan *plan)
{
    return plan->cores.count > 1 ? (1U << plan->cores.count) - 1 : 0;
}

#endif
