/* Turns a run into sections. */
#ifndef TL_CORE_VIEW_REPORT_H
#define TL_CORE_VIEW_REPORT_H

#include "core/view/section.h"

/* The sections that `view` shows, or with NULL, all of them. */
tl_report tl_report_of(tl_arena *arena, const tl_run *run, const tl_view *view);

/* The name of the program, or a stand-in. */
const char *tl_run_title(const tl_run *run);

/* Where a concurrent program loses its time: sentences, the weightiest first. */
tl_strings tl_find_bottlenecks(tl_arena *arena, const tl_run *run);

/* The steps of tl_report_of. Each has a file of its own, which also lays out its text. */
void tl_report_add_benchmarks(tl_report *report);
void tl_report_add_cycles(tl_report *report);
void tl_report_add_ranking(tl_report *report);
void tl_report_add_step_code(tl_report *report);
void tl_report_add_spans(tl_report *report);
void tl_report_add_slowest_calls(tl_report *report);
void tl_report_add_flow(tl_report *report);
void tl_report_add_span_notes(tl_report *report);
void tl_report_add_heap(tl_report *report);
void tl_report_add_growth(tl_report *report, const tl_run_sites *shown); /* a part of the heap's */
void tl_report_add_cpu(tl_report *report);
void tl_report_add_wall(tl_report *report);
void tl_report_add_code(tl_report *report);
void tl_report_add_parts(tl_report *report);

/* "worker 1234", or "12 ended threads". */
const char *tl_thread_title(tl_arena *arena, const tl_run_thread *thread);

/* Gives a column of ours its usual name, unless the user has a metric of that name. */
const char *tl_unless_taken(const tl_run *run, const char *usual, const char *otherwise);

/* Levels that each held for an interval, with a last point to close the last of them. */
const tl_history *tl_history_of_levels(tl_arena *arena, const tl_reals *levels, double start,
                                       double interval);

#endif
