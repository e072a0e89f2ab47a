/* Text that is being built for a terminal or a file. Whatever is put on it is shown, never obeyed.
 */
#ifndef TL_CORE_VIEW_PRINTER_H
#define TL_CORE_VIEW_PRINTER_H

#include "core/base/memory.h"
#include "core/base/text.h"

enum { TL_LINE_WIDTH = 100 };

typedef enum tl_ink { TL_PLAIN, TL_BOLD, TL_DIM, TL_RED, TL_GREEN, TL_YELLOW } tl_ink;

typedef struct tl_printer {
    tl_text text;
    tl_arena scratch; /* for whoever is writing the text */
    bool colour;
} tl_printer;

/* An empty printer, in colour if `fd` is a terminal and NO_COLOR is not set. */
tl_printer tl_printer_for(int fd);

/* Writes the text and frees it. */
int tl_printer_flush(tl_printer *printer, int fd);
void tl_printer_free(tl_printer *printer);

/* Text with its control characters made visible, kept in `scratch`. */
const char *tl_printer_visible(tl_printer *printer, const char *text);

/* How many columns visible text takes. */
size_t tl_columns(const char *visible);

/* The length in bytes of the most visible text that fits in `*columns`, which becomes its width. */
size_t tl_fit(const char *visible, size_t *columns);

/* Appends visible text. */
void tl_printer_put(tl_printer *printer, tl_ink ink, const char *visible);

/* A paragraph, wrapped to the line. Its lines after the first are indented further. */
void tl_printer_line(tl_printer *printer, tl_ink ink, size_t indent, const char *format, ...)
    TL_PRINTF(4, 5);

/* An empty line, unless the text is empty or ends with one. */
void tl_printer_gap(tl_printer *printer);

#endif
