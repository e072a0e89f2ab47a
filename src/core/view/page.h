/* A page of text for a terminal. Whatever is put on it is shown, never obeyed. */
#ifndef TL_CORE_VIEW_PAGE_H
#define TL_CORE_VIEW_PAGE_H

#include "core/base/memory.h"
#include "core/base/text.h"

enum { TL_PAGE_WIDTH = 100 };

typedef enum tl_ink { TL_PLAIN, TL_BOLD, TL_DIM, TL_RED, TL_GREEN, TL_YELLOW } tl_ink;

typedef struct tl_page {
    tl_text text;
    tl_arena scratch; /* for whoever is writing the page */
    bool colour;
} tl_page;

/* An empty page, in colour if `fd` is a terminal and NO_COLOR is not set. */
tl_page tl_page_for(int fd);

/* Writes the page and frees it. */
int tl_page_print(tl_page *page, int fd);
void tl_page_free(tl_page *page);

/* Text with its control characters made visible, kept in `scratch`. */
const char *tl_page_visible(tl_page *page, const char *text);

/* How many columns visible text takes. */
size_t tl_columns(const char *visible);

/* Appends visible text. */
void tl_page_put(tl_page *page, tl_ink ink, const char *visible);

/* A paragraph, wrapped to the page. Its lines after the first are indented further. */
void tl_page_line(tl_page *page, tl_ink ink, size_t indent, const char *format, ...)
    TL_PRINTF(4, 5);

/* An empty line, unless the page is empty or ends with one. */
void tl_page_gap(tl_page *page);

#endif
