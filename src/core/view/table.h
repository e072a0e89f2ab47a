/* Aligned columns. Those that do not fit the line continue below, beside the first column again. */
#ifndef TL_CORE_VIEW_TABLE_H
#define TL_CORE_VIEW_TABLE_H

#include "core/view/printer.h"

typedef enum tl_align { TL_RIGHT, TL_LEFT } tl_align;

typedef struct tl_cell {
    const char *text;
    tl_ink ink;
} tl_cell;

typedef struct tl_row {
    TL_LIST(tl_cell) cells;
    TL_LIST(tl_cell) notes;
} tl_row;

typedef struct tl_column {
    const char *heading;
    tl_align align;
    size_t width;
} tl_column;

/* Start from {.printer = printer}. Its memory is the printer's scratch. */
typedef struct tl_table {
    tl_printer *printer;
    bool squeezes_names; /* rather than let the columns continue below */
    TL_LIST(tl_column) columns;
    TL_LIST(tl_row) rows;
} tl_table;

void tl_table_column(tl_table *table, tl_align align, const char *heading);

/* Starts a row. It may have fewer cells than there are columns. */
void tl_table_row(tl_table *table);
void tl_table_cell(tl_table *table, tl_ink ink, const char *text);
void tl_table_format(tl_table *table, tl_ink ink, const char *format, ...) TL_PRINTF(3, 4);

/* A paragraph under the latest row. */
void tl_table_note(tl_table *table, tl_ink ink, const char *text);

/* Puts the table on its printer, leaving out any column whose cells are all empty. A first cell
 * that is too wide takes a line of its own. */
void tl_table_draw(tl_table *table);

#endif
