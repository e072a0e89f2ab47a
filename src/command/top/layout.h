/* From a tab to lines of text, by what the reader has chosen. */
#ifndef TL_COMMAND_TOP_LAYOUT_H
#define TL_COMMAND_TOP_LAYOUT_H

#include "command/top/panel.h"

enum { TL_MOST_FOLDS = 256, TL_BY_ROW_NAME = -1 };

/* Each tab has its own. Start from {0}. */
typedef struct tl_choices {
    int sort; /* a column, or TL_BY_ROW_NAME */
    bool reversed;
    char filter[64];
    uint64_t folds[TL_MOST_FOLDS]; /* rows' keys */
    uint64_t chosen;
    size_t first_line;
} tl_choices;

typedef struct tl_screen_line {
    const char *text; /* visible */
    const tl_panel *panel;
    const tl_panel_row *row; /* NULL for a heading, a note or a gap */
    bool is_heading;
} tl_screen_line;

typedef TL_LIST(tl_screen_line) tl_lines;

/* Columns that do not fit the width are left out. The lines are in the printer's scratch. */
tl_lines tl_lay_out_tab(tl_printer *printer, const tl_screen_tab *tab, const tl_choices *choices,
                        const tl_trends *trends, size_t width, bool ascii);

/* Adds a paragraph, wrapped to the width. */
void tl_layout_note(tl_printer *printer, tl_lines *lines, const char *text, size_t width);

/* The sort after, or before, the present one that the tab has figures for. */
int tl_next_sort(const tl_screen_tab *tab, int sort, int step);

void tl_toggle_fold(tl_choices *choices, uint64_t key);

#endif
