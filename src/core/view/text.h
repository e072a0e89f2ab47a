/* A run as text. */
#ifndef TL_CORE_VIEW_TEXT_H
#define TL_CORE_VIEW_TEXT_H

#include "core/view/report.h"

void tl_report_text(tl_printer *printer, const tl_run *run, const tl_view *view);
void tl_sections_text(tl_printer *printer, const tl_report *report);

/* The names of a run's benchmarks, one to a line. */
tl_printer tl_benchmark_names(const tl_run *run);

/* How a column of text shows a metric: one tl_statistic, with any of these. */
enum tl_style {
    TL_VIEW_PERCENTILE = TL_STATISTICS, /* plus N, for the Nth that the reader asked for */
    TL_STATISTIC_BITS = 0xff,
    TL_IN_FULL = 1 << 8,   /* an exact count has all its digits */
    TL_AS_GIVEN = 1 << 9,  /* the user's own number keeps its sign and its fraction */
    TL_AS_SHARE = 1 << 10, /* of its parent's, or else of the column's whole */
    TL_UNLESS_ZERO = 1 << 11,
    TL_OR_MISSING = 1 << 12, /* "n/a" rather than nothing */
    TL_UNMARKED = 1 << 13,   /* no ~, since the figure beside it has one */
    TL_FAINT = 1 << 14,
    TL_WORDS = 1 << 15, /* aligned to the left */
    /* Only `tally top` has two snapshots to work these out from. */
    TL_PER_SECOND = 1 << 16,
    TL_SHARE_OF_TIME = 1 << 17,
};

typedef struct tl_layout_column {
    const char *heading, *metric;
    unsigned style;
} tl_layout_column;

typedef struct tl_layout {
    const char *heading;             /* of the names */
    const tl_layout_column *columns; /* ends with {0}. One that has no figures is left out */
    size_t limit;                    /* unless the reader sets one; 0 for all the rows */
    const char *more; /* what follows the number of rows left out, if not the usual */
    bool is_whole;    /* whatever the reader's limit */
    bool squeezes_names;
    bool omits_remarks; /* an earlier table of the same rows had them */
} tl_layout;

typedef TL_LIST(tl_layout_column) tl_layout_columns;

/* A table of some of a section's rows. */
void tl_text_rows(tl_printer *printer, const tl_section *section, const tl_layout *layout,
                  const tl_listing *listing);

/* A table of as many rows as the limit allows, then how many it left out. */
void tl_text_section(tl_printer *printer, const tl_section *section, const tl_layout *layout);

/* An empty table for rows of a name, a figure and a comment. */
tl_table tl_summary_table(tl_printer *printer);

/* `list`, which may be NULL, with `item` after it. */
const char *tl_joined(tl_arena *arena, const char *list, const char *separator, const char *item);

/* Single calls of a span, with where each one's time went. */
void tl_text_calls(tl_printer *printer, const tl_run *run, const char *label,
                   const tl_run_calls *calls);

/* Bars from 0, or the least value if that is lower, to the greatest. A NaN leaves a gap. */
const char *tl_sparkline(tl_arena *arena, const double *values, size_t count, bool ascii);

/* The same for a history, in `width` equal stretches of time. */
const char *tl_history_sparkline(tl_arena *arena, const tl_history *history, size_t width,
                                 bool ascii);

#endif
