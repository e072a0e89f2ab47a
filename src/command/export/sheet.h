/* A run laid out as tables. CSV, Markdown, Prometheus and the page are all written from these, so
 * a new part of a run needs only a sheet to appear in each. */
#ifndef TL_COMMAND_EXPORT_SHEET_H
#define TL_COMMAND_EXPORT_SHEET_H

#include "core/run/parts.h"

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
    TL_STATISTICS,
} tl_statistic;

extern const char *const tl_statistic_names[TL_STATISTICS];

/* One metric of one row. Zeros mean that it has none. */
typedef struct tl_entry {
    unsigned known; /* a bit for each statistic */
    bool present, estimated;
    double statistics[TL_STATISTICS];
    const tl_histogram *histogram;
    const char *note; /* such as why it is missing */
} tl_entry;

typedef enum tl_measure {
    TL_RUNNING_TOTAL, /* grows while a program runs */
    TL_LEVEL,         /* may rise and fall */
} tl_measure;

typedef struct tl_sheet_column {
    const char *metric;
    const char *unit; /* NULL if each row has its own */
    tl_measure measure;
    double bucket_unit; /* what 1 in its histograms is worth */
    unsigned known;     /* the statistics that any row has */
    tl_entry *entries;  /* one for each row */
} tl_sheet_column;

typedef struct tl_sheet_row {
    const char *name;
    int64_t parent; /* an earlier row, or -1 */
    const char *unit;
    const char *detail; /* what tells it from others of its name, such as a call stack */
    const char *note;
    bool failed;
} tl_sheet_row;

typedef struct tl_sheet {
    const char *kind; /* what a row is: "span", "lock" */
    const char *title;
    const char *within; /* the benchmark or thread that it breaks down, or NULL */
    const char *note;
    tl_sheet_row *rows;
    size_t count, room;
    TL_LIST(tl_sheet_column) columns;
    tl_arena *arena;
} tl_sheet;

/* It shares text and histograms with its run. Failure shows in the arena. */
typedef struct tl_book {
    tl_arena *arena;
    const tl_run *run;
    TL_LIST(tl_sheet) sheets;
} tl_book;

/* Lays out a whole run. */
tl_book tl_book_of(tl_arena *arena, const tl_saved_run *saved);

/* Its chapters. */
void tl_book_add_sites(tl_book *book, const tl_run_sites *sites, const char *within);
void tl_book_add_stacks(tl_book *book);
void tl_book_add_code(tl_book *book, const tl_run_code *code, const char *within);
void tl_book_add_flow(tl_book *book);
void tl_book_add_parts(tl_book *book, const tl_saved_run *saved);

/* A sheet with room for `rows`, valid until the next is added; NULL for no rows or no memory. */
tl_sheet *tl_sheet_add(tl_book *book, const char *kind, const char *title, size_t rows);
tl_sheet_row *tl_sheet_row_add(tl_sheet *sheet, const char *name);

/* Sets a value in the latest row, adding the column if it is new. NaN makes it missing. The entry
 * may be given more statistics. */
tl_entry *tl_sheet_put(tl_sheet *sheet, const char *metric, const char *unit, tl_measure measure,
                       double value);

/* The same, but leaves out what was never measured. */
void tl_sheet_put_known(tl_sheet *sheet, const char *metric, const char *unit, tl_measure measure,
                        double value);

void tl_entry_set(tl_entry *entry, tl_statistic statistic, double value);
double tl_entry_get(const tl_entry *entry, tl_statistic statistic);

void tl_entry_set_spread(tl_entry *entry, const tl_spread *spread, double p50, double p90,
                         double p99);

const char *tl_sheet_unit(const tl_sheet *sheet, const tl_sheet_column *column, size_t row);

const char *tl_thread_name(tl_arena *arena, const tl_run_thread *thread);

/* Works out each column's `known`. */
void tl_book_settle(tl_book *book);

#endif
