/* The sum of many threads' shares of each topic. */
#ifndef TL_RUNTIME_FLOW_TOTALS_H
#define TL_RUNTIME_FLOW_TOTALS_H

#include "runtime/flow/probe.h"

typedef struct tl_total {
    tl_share sum;
    uint64_t receivers;    /* the threads that took from a queue */
    uint64_t open, oldest; /* tasks that have yet to end, and when the first of them began */
} tl_total;

/* Start from {0}. Its size depends on the topics, not on how many threads have been added. */
typedef struct tl_totals {
    tl_arena arena; /* failure shows here */
    tl_total **by_index;
} tl_totals;

/* NULL when memory is out. */
tl_total *tl_totals_get(tl_totals *totals, const tl_topic *topic);

/* The thread may carry on meanwhile. */
void tl_totals_add_thread(tl_totals *totals, const tl_span_thread *thread);
void tl_totals_add(tl_totals *totals, const tl_totals *more);
void tl_totals_free(tl_totals *totals);

#endif
