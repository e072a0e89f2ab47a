/* The HTML report: one file, holding the script and styles of page/ and the figures as JSON. */
#ifndef TL_COMMAND_HTML_HTML_H
#define TL_COMMAND_HTML_HTML_H

#include "core/view/browse.h"

typedef struct tl_html_contents {
    const tl_run *run; /* of a comparison, the new one. NULL if there is none */
    const tl_comparison *comparison;
    tl_source_listings listings;
    bool is_live; /* the page fetches "page.json" from beside itself every few seconds */
} tl_html_contents;

void tl_html_report(tl_printer *printer, const tl_html_contents *contents);

/* The figures alone: the Report and the Run that page/data.js describes. */
void tl_html_report_data(tl_text *out, tl_arena *arena, const tl_html_contents *contents);
void tl_html_run_data(tl_text *out, tl_arena *arena, const tl_run *run);

/* A whole document around a script, its styles and its figures. Frees `json`. */
void tl_html_page(tl_text *out, const char *title, tl_text *json, const unsigned char *script,
                  const unsigned char *styles, bool live);

/* Appends a user's text so that HTML shows it as it is, in an element or an attribute. */
void tl_html_text(tl_text *out, const char *text);

#endif
