/* The parts of a profile's text. */
#ifndef TL_CORE_VIEW_TEXT_SPANS_H
#define TL_CORE_VIEW_TEXT_SPANS_H

#include "core/view/span_rows.h"
#include "core/view/text.h"

/* One metric's table, with a row for each span. */
void tl_text_span_table(tl_page *page, const tl_run *run, const tl_span_rows *rows,
                        const tl_view *view, const char *metric);

/* A benchmark's table: calls, and each metric's total, per step. */
void tl_text_step_table(tl_page *page, const tl_run *run, const tl_span_rows *rows,
                        const tl_view *view, const char *title);

/* The slowest and the latest calls of each row. */
void tl_text_calls(tl_page *page, const tl_run *run, const tl_span_rows *rows);

void tl_text_call_list(tl_page *page, const tl_run *run, const char *label,
                       const tl_run_calls *calls);

/* One call's note, thread, children and longest wait, on a line. */
const char *tl_call_story(tl_arena *arena, const tl_run *run, const tl_run_call *call);

#endif
