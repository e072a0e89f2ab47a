/* What `tally top` shows. Each tab of the screen has panels, and a panel is a section of the latest
 * snapshot's report, with its figures taken since the snapshot before. */
#ifndef TL_COMMAND_TOP_PANEL_H
#define TL_COMMAND_TOP_PANEL_H

#include "core/base/index.h"
#include "core/view/text.h"

enum { TL_TABS = 6, TL_PANEL_COLUMNS = 8, TL_TREND_LENGTH = 12 };

typedef struct tl_panel_layout {
    const char *kind, *title;
    tl_layout_column
        columns[TL_PANEL_COLUMNS + 1]; /* the first gives the usual order, and the trend */
} tl_panel_layout;

typedef struct tl_panel_row {
    const char *name;
    double values[TL_PANEL_COLUMNS]; /* NaN is shown as nothing */
    uint64_t key;                    /* the same from one snapshot to the next */
} tl_panel_row;

typedef struct tl_panel {
    const tl_panel_layout *layout;
    const tl_section *section;
    tl_panel_row *rows; /* one for each of the section's */
    unsigned filled;    /* a bit for each column that has any figure */
} tl_panel;

typedef struct tl_screen_tab {
    TL_LIST(tl_panel) panels;
    tl_strings notes;
} tl_screen_tab;

extern const char *const tl_tab_names[TL_TABS];

/* With no `earlier`, figures are those of the whole run. They are kept in the report's arena. */
tl_screen_tab tl_tab_of(size_t number, const tl_report *latest, const tl_report *earlier);

/* The first tab that has something to show of this run, beyond the process's resident memory. */
size_t tl_first_tab(const tl_report *report);

tl_panel tl_panel_of(const tl_panel_layout *layout, const tl_report *latest,
                     const tl_report *earlier);

/* The time that those figures cover, in nanoseconds. */
double tl_time_between(const tl_report *latest, const tl_report *earlier);

typedef struct tl_trend {
    double values[TL_TREND_LENGTH]; /* the latest last; NaN before the row appeared */
} tl_trend;

/* The recent past of each row of a tab, for its sparkline. Start from {0}. */
typedef struct tl_trends {
    tl_arena arena;
    tl_index keys;
    TL_LIST(tl_trend) all;
} tl_trends;

/* Adds a snapshot's value to each row of the tab, and forgets the rows that it lacks. */
void tl_trends_advance(tl_trends *trends, const tl_screen_tab *tab);
const tl_trend *tl_trend_of(const tl_trends *trends, uint64_t key);

/* All about one row, over the whole run. */
void tl_row_detail(tl_printer *printer, const tl_section *section, size_t number, bool ascii);

#endif
