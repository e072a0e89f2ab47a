/* Adds one part of a run to another, field by field, by the rules that its shape gives. */
#ifndef TL_CORE_RUN_MERGE_FIELDS_H
#define TL_CORE_RUN_MERGE_FIELDS_H

#include "core/base/index.h"
#include "core/run/run.h"

/* Start from {.index.arena = arena}, and use one for all the parts of one sum. The sum shares text
 * with its parts. Failure shows in the arena. */
typedef struct tl_merger {
    tl_index index;
    TL_LIST(size_t) places; /* of each item in the index, its place in its list, plus one */
    const tl_run *run;      /* describes the metrics; NULL will do if there are none */
} tl_merger;

/* For the first part, `into` is as tl_shape_new makes it. */
void tl_merge_fields(tl_merger *merger, const tl_shape *shape, void *into, const void *from,
                     bool first);

/* Two numbers combined by TL_ADDED, or by a rule that passes over a NaN: TL_IF_KNOWN, TL_GREATEST
 * or TL_LEAST. */
double tl_merge_number(tl_merge_rule rule, double a, double b);

/* Adds a lock to the one of its name, and shares its text. Failure shows in the arena. */
void tl_flow_add_lock(tl_arena *arena, tl_run_flow *flow, const tl_run_lock *from);

#endif
