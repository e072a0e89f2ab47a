/* The HTML report: one file, holding the script and styles of page/ and the figures as JSON. */
#ifndef TL_COMMAND_HTML_HTML_H
#define TL_COMMAND_HTML_HTML_H

#include "core/view/browse.h"

/* A live page fetches "page.json" from beside itself every few seconds. Its run may be NULL. */
void tl_html_run(tl_printer *printer, const tl_run *run, bool live);

/* A run's page, or if `comparison` is not NULL, that one's, with the text of these functions. */
void tl_html_with_source(tl_printer *printer, const tl_run *run, const tl_comparison *comparison,
                         const tl_source_listings *listings);

/* The figures alone, as page/data.js describes them. */
void tl_html_run_data(tl_text *out, tl_arena *arena, const tl_run *run);
void tl_html_source_data(tl_text *out, const tl_source_listings *listings);

/* A whole document around a script, its styles and its figures. Frees `json`. */
void tl_html_page(tl_text *out, const char *title, tl_text *json, const unsigned char *script,
                  const unsigned char *styles, bool live);

/* Appends a user's text so that HTML shows it as it is, in an element or an attribute. */
void tl_html_text(tl_text *out, const char *text);

#endif
