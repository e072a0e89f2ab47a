/* Adding span trees together: threads, processes, or the spans that share a name. */
#ifndef TL_CORE_RUN_MERGE_SPANS_H
#define TL_CORE_RUN_MERGE_SPANS_H

#include "core/base/index.h"
#include "core/run/profile.h"

#define TL_LOPSIDED_RATIO "its two halves were not measured in the same runs"

/* Start from {.arena = arena}. Everything added is copied there; failure shows in the arena. */
typedef struct tl_span_merger {
    tl_arena *arena;
    bool flat;  /* match by name alone, giving only roots */
    bool brief; /* leave out histograms and calls, so add only one tree */
    tl_run_spans spans;
    tl_index index;
} tl_span_merger;

void tl_merger_add(tl_span_merger *merger, const tl_run_spans *spans);

/* The index of the span with this parent and name, or -1. */
int64_t tl_merger_find(const tl_span_merger *merger, int64_t parent, const char *name);

/* The spans of each name added together, as roots. */
tl_run_spans tl_spans_by_name(tl_arena *arena, const tl_run_spans *spans);

/* A metric's cost for each call that measured it. A peak or a ratio is given as it is. */
double tl_span_per_call(const tl_run_span *span, const char *metric);

/* Whether it is one of tl_wait_metric's, which a span lacks only if it never waited. */
bool tl_is_wait_metric(const char *name);

/* Works out the figures that follow from the others: percentiles and ratios. */
void tl_spans_settle(tl_run_spans *spans);

#endif
