/* A run as rows. A report is a list of sections, each a table of one kind of thing, such as spans
 * or locks. The text, Markdown, CSV, Prometheus, the page and `tally top` all draw these sections,
 * so they cannot disagree on a row's name, its place, or its figures.
 *
 * Nothing here calls malloc. A report shares text with its run, and failure shows in the arena. */
#ifndef TL_CORE_VIEW_SECTION_H
#define TL_CORE_VIEW_SECTION_H

#include "core/base/sort.h"
#include "core/view/table.h"
#include "core/view/units.h"
#include "core/view/view.h"

typedef enum tl_statistic {
    TL_STAT_VALUE,
    TL_STAT_LOW,
    TL_STAT_HIGH,
    TL_STAT_SELF,
    TL_STAT_MIN, /* this and the rest describe single calls, steps, waits or parts */
    TL_STAT_MEAN,
    TL_STAT_P50,
    TL_STAT_P90,
    TL_STAT_P99,
    TL_STAT_MAX,
    TL_EXPORTED_STATISTICS,
    TL_STAT_STDDEV = TL_EXPORTED_STATISTICS,
    TL_STATISTICS,
} tl_statistic;

extern const char *const tl_statistic_names[TL_EXPORTED_STATISTICS];

#define TL_BIT(statistic) (1U << (statistic))

/* One metric of one row. Zeros mean that the row has no such metric. */
typedef struct tl_section_entry {
    uint16_t known, estimated; /* a bit for each statistic */
    bool present;
    uint8_t ink; /* a tl_ink */
    double statistics[TL_STATISTICS];
    double uncounted; /* calls, items or tasks that the value leaves out */
    const tl_histogram *histogram;
    const char *note; /* such as why it is missing */
    const char *text; /* what a terminal shows in place of the value */
} tl_section_entry;

typedef enum tl_column_type {
    TL_RUNNING_TOTAL, /* grows while a program runs, and adds up */
    TL_LEVEL,         /* may rise and fall */
    TL_UNEXPORTED,    /* shown only by a layout that names it */
} tl_column_type;

typedef struct tl_metric_column {
    const char *metric;
    const char *unit; /* NULL if each row has its own */
    tl_column_type type;
    unsigned known;            /* the statistics that any row has */
    double bucket_unit;        /* what 1 in its histograms is worth */
    double whole;              /* what the share of a row with no parent is taken of */
    tl_section_entry *entries; /* one for each row */
} tl_metric_column;

typedef struct tl_section_row {
    const char *name;
    int64_t parent; /* an earlier row, or -1 */
    const char *unit;
    const char *detail; /* what tells it from others of its name, such as its callers */
    const char *note;
    bool failed;
    const tl_history *history; /* its level over time */
    const void *source;        /* the part of the run that it stands for */
    /* These are for a terminal. */
    tl_cell label;            /* in place of the name */
    tl_cell outcome;          /* in place of all the figures */
    TL_LIST(tl_cell) remarks; /* paragraphs under the row */
} tl_section_row;

typedef struct tl_section tl_section;

enum tl_section_trait {
    TL_ONE_ROW = 1 << 0,    /* it holds the totals of something */
    TL_HAS_SERIES = 1 << 1, /* its rows are few and stable enough for a monitoring server */
    TL_LONG_TAIL = 1 << 2,  /* all but its first rows matter little */
    TL_NEVER_CUT = 1 << 3,  /* every row is shown, unless the reader sets a limit */
};

typedef struct tl_section_kind {
    const char *name; /* released, as CSV's `kind`, and in the names of Prometheus series */
    const char *title;
    const char *noun; /* what a row is */
    unsigned traits;
    void (*put_text)(tl_printer *printer,
                     const tl_section *section); /* NULL if the text omits it */
} tl_section_kind;

struct tl_section {
    const tl_section_kind *kind;
    const char *within; /* the benchmark or thread that it breaks down, or NULL */
    const char *note;
    const void *source;
    tl_section_row *rows;
    size_t count, room;
    TL_LIST(tl_metric_column) columns, unexported;
    /* A limit keeps the rows that rank highest, or without ranks, the first ones. */
    double *ranks;
    bool listed_by_rank; /* rather than in their own order */
    bool is_ordered;     /* as --sort or --metric asked */
    int by_name;         /* 1 or -1 to order rows of one rank by name, rising or falling */
    tl_arena *arena;
    const tl_run *run;
    const tl_view *view;
    tl_section_row spare_row; /* written to when memory runs out, so that no caller checks */
    tl_section_entry spare_entry;
};

typedef struct tl_report {
    tl_arena *arena;
    const tl_run *run;
    const tl_view *view;
    bool has_everything;          /* rather than only what the view shows */
    TL_LIST(tl_section) sections; /* one without rows has only prose, for the text */
    tl_section spare;
} tl_report;

/* Building. A section has room for `room` rows, and is valid until the next is added. */
tl_section *tl_section_add(tl_report *report, const tl_section_kind *kind, size_t room);
tl_section_row *tl_row_add(tl_section *section, const char *name, const void *source);

/* These add to the latest row. A value of NaN is missing, but tl_row_set_known leaves it out. */
tl_section_entry *tl_row_set(tl_section *section, const char *metric, const char *unit,
                             tl_column_type type, double value);
void tl_row_set_known(tl_section *section, const char *metric, const char *unit,
                      tl_column_type type, double value);
void tl_row_set_estimate(tl_section *section, const char *metric, const char *unit,
                         tl_column_type type, double value, bool estimated);
tl_section_entry *tl_row_set_metric(tl_section *section, const char *metric,
                                    double value); /* of the run's */
void tl_row_set_text(tl_section *section, const char *column, tl_ink ink, const char *text);
void tl_row_add_remark(tl_section *section, tl_ink ink, const char *text);

void tl_entry_set(tl_section_entry *entry, tl_statistic statistic, double value);
void tl_entry_set_spread(tl_section_entry *entry, const tl_spread *spread,
                         const double percentiles[3], const tl_histogram *histogram);

/* Reading. A metric that the section lacks has no column, and an empty entry. */
tl_metric_column *tl_column_of(const tl_section *section, const char *metric);
const tl_section_entry *tl_entry_of(const tl_section *section, const char *metric, size_t row);
const char *tl_unit_of(const tl_section *section, const tl_metric_column *column, size_t row);

/* NaN if it is missing. `share` is from 0 to 1. */
double tl_entry_get(const tl_section_entry *entry, tl_statistic statistic);
double tl_entry_percentile(const tl_section_entry *entry, double share);

/* A statistic as people read it, with ~ before an estimate. */
tl_shown tl_entry_shown(const tl_section_entry *entry, tl_statistic statistic, const char *unit);

/* Has the rows listed by a metric's figures, or by name. Spans are trees, and do this themselves.
 */
void tl_section_rank(tl_section *section, const char *metric, tl_order order);

/* Ranks any other list as its view asks, if it has the figures for that. Returns whether it did. */
bool tl_section_order(tl_section *section);

typedef struct tl_listed {
    size_t row, depth;
} tl_listed;

typedef TL_LIST(tl_listed) tl_listing;

/* Up to `limit` rows in the order to show them, each under its parent. */
tl_listing tl_section_list(const tl_section *section, size_t limit);

#endif
