/* A run as text. */
#ifndef TL_CORE_VIEW_TEXT_H
#define TL_CORE_VIEW_TEXT_H

#include "core/run/run.h"
#include "core/view/page.h"
#include "core/view/view.h"

void tl_report_text(tl_page *page, const tl_run *run, const tl_view *view);

/* Its sections. */
void tl_text_benchmarks(tl_page *page, const tl_run *run, const tl_view *view);
void tl_text_profile(tl_page *page, const tl_run *run, const tl_view *view);
void tl_text_stacks(tl_page *page, const tl_run *run, const tl_view *view);
void tl_text_code(tl_page *page, const char *title, const tl_run_code *code, const tl_view *view);

/* What each metric covers, and why any is missing. */
void tl_text_scopes(tl_page *page, const tl_run *run);

/* A metric's name, shortened to head a column. */
const char *tl_metric_heading(const char *name);

/* The names of its benchmarks, one to a line. */
tl_page tl_names_page(const tl_run *run);

#endif
