/* The figures of the simulated processor, and where its cycles go, in words. */
#ifndef TL_CORE_VIEW_SIMULATED_H
#define TL_CORE_VIEW_SIMULATED_H

#include "core/run/run.h"

/* One of the four metrics that add up to sim-cycles. */
typedef struct tl_cycle_kind {
    const char *metric;
    const char *heading;   /* "memory" */
    const char *words;     /* "waiting for memory" */
    const char *events[5]; /* the metrics that count its causes, and then NULL */
} tl_cycle_kind;

enum { TL_CYCLE_KINDS = 4 };
extern const tl_cycle_kind tl_cycle_kinds[TL_CYCLE_KINDS];

#endif
