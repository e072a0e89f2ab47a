/* The formats that `tally report` writes. Each has a file of its own. */
#ifndef TL_COMMAND_EXPORT_FORMATS_H
#define TL_COMMAND_EXPORT_FORMATS_H

#include "command/export/sheet.h"
#include "command/export/tree.h"
#include "core/run/comparison.h"
#include "core/view/page.h"

/* These append to the page's text, and work in its scratch arena. Lack of memory shows in one or
 * the other. A `limit` of 0 gives the usual number of rows. */

void tl_export_csv(tl_page *page, const tl_book *book);
void tl_export_comparison_csv(tl_page *page, const tl_comparison *comparison);
void tl_export_markdown(tl_page *page, const tl_book *book, size_t limit);

/* The part of the text report that only a merged run has. */
void tl_export_imbalance(tl_page *page, const tl_saved_run *saved, size_t limit);

/* Folded stacks show the tree's first column; the others show them all. */
void tl_export_folded(tl_page *page, const tl_tree *tree);
void tl_export_pprof(tl_page *page, const tl_run *run, const tl_tree *tree);
void tl_export_callgrind(tl_page *page, const tl_run *run, const tl_tree *tree);

int tl_export_gbench(tl_page *page, const tl_run *run, tally_error *err);
int tl_export_trace(tl_page *page, const tl_run *run, tally_error *err);

typedef struct tl_exposed {
    const tl_run *run; /* NULL if it cannot be read just now */
    const char *name;  /* the `run` label, or NULL for none */
    double saved;      /* when, in seconds since 1970; or NaN */
} tl_exposed;

/* `limit` is the number of rows of each kind that get histograms. */
void tl_export_prometheus(tl_page *page, const tl_exposed *runs, size_t count, size_t limit);

/* The JSON Schema of runs and comparisons. */
void tl_export_schema(tl_page *page);

#endif
