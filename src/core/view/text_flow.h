/* Tasks, queues, locks, gauges and threads as text. */
#ifndef TL_CORE_VIEW_TEXT_FLOW_H
#define TL_CORE_VIEW_TEXT_FLOW_H

#include "core/view/text.h"
#include "core/view/units.h"

/* The tables, and then the findings. */
void tl_text_flow(tl_page *page, const tl_run *run, const tl_view *view);

/* Bars from 0, or the least value if that is lower, to the greatest. A NaN leaves a gap. */
const char *tl_sparkline(tl_arena *arena, const double *values, size_t count, bool ascii);

/* The same for a history, in `width` equal stretches of time. */
const char *tl_history_sparkline(tl_arena *arena, const tl_history *history, size_t width,
                                 bool ascii);

/* A gauge's value, which keeps its sign and its fraction. */
tl_shown tl_gauge_shown(double value);

#endif
