/* What one tab of `tally top` has to show, before it is sorted, filtered or drawn. */
#ifndef TL_COMMAND_TOP_SHEET_H
#define TL_COMMAND_TOP_SHEET_H

#include "core/run/run.h"
#include "core/view/page.h"

enum { TL_SHEET_COLUMNS = 8 };

/* Besides those of metrics, a unit may be "share" or "number". */
typedef struct tl_heading {
    const char *text, *unit;
} tl_heading;

/* What a row stands for. At most one is set. */
typedef struct tl_row_source {
    const tl_run_span *span;
    const tl_run_task *task;
    const tl_run_queue *queue;
    const tl_run_lock *lock;
    const tl_run_gauge *gauge;
    const tl_run_thread *thread;
    const tl_run_site *site;
} tl_row_source;

typedef struct tl_sheet_row {
    const char *name;
    double values[TL_SHEET_COLUMNS]; /* NaN is shown as nothing */
    tl_row_source source;
    const char *remark;
    size_t parent; /* an index in the section, plus one; 0 for none */
    uint64_t id;   /* tells apart rows of one name */
    uint64_t key;  /* the same from one snapshot to the next; tl_section_add sets it */
} tl_sheet_row;

typedef struct tl_section {
    const char *title;
    const tl_heading
        *headings; /* the first is the usual order, and the sparkline; NULL ends them */
    TL_LIST(tl_sheet_row) rows;
} tl_section;

typedef struct tl_sheet {
    /* Set by the caller. */
    tl_arena *arena;
    const tl_run *run;
    const tl_run *earlier; /* rates and percentiles are since this; with NULL, of the whole run */
    /* Set by a tab. */
    TL_LIST(tl_section) sections;
    tl_strings notes;
} tl_sheet;

void tl_tab_spans(tl_sheet *sheet);
void tl_tab_memory(tl_sheet *sheet);
void tl_tab_flow(tl_sheet *sheet);
void tl_tab_threads(tl_sheet *sheet);

/* Starts a section, and adds a row to the latest. */
void tl_sheet_section(tl_sheet *sheet, const char *title, const tl_heading *headings);
void tl_section_add(tl_sheet *sheet, tl_sheet_row row);

/* The time that the sheet covers, in nanoseconds. */
double tl_sheet_time(const tl_sheet *sheet);

/* How fast a total rose, each second, and as a share of the time. */
double tl_sheet_rate(const tl_sheet *sheet, double now, double before);
double tl_sheet_share(const tl_sheet *sheet, double now, double before);

/* A percentile of the values that `now` has and `before`, which may be NULL, lacks. */
double tl_quantile_since(tl_arena *arena, const tl_histogram *now, const tl_histogram *before,
                         double share);

/* All about one row. */
void tl_row_detail(tl_page *page, const tl_run *run, const tl_sheet_row *row, bool ascii);

#endif
