/* Which spans a view shows, and in what order. */
#ifndef TL_CORE_VIEW_SPAN_ROWS_H
#define TL_CORE_VIEW_SPAN_ROWS_H

#include "core/view/view.h"

typedef struct tl_span_row {
    const tl_run_span *span, *parent; /* a root has no parent */
    size_t depth;
    bool self_estimated;
} tl_span_row;

typedef struct tl_span_rows {
    TL_LIST(tl_span_row) shown;
    size_t left_out;    /* by the limit */
    tl_run_spans whole; /* the tree that they came from */
} tl_span_rows;

/* Sorts by `metric`. The limit keeps the spans that rank highest, with their ancestors. */
tl_span_rows tl_span_rows_choose(tl_arena *arena, const tl_run_spans *spans, const tl_view *view,
                                 const char *metric);

#endif
