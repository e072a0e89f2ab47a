/* Loads text, runs, comparisons and Google Benchmark's results. */
#ifndef TL_COMMAND_LOAD_READ_H
#define TL_COMMAND_LOAD_READ_H

#include "core/base/text.h"
#include "core/run/comparison.h"

enum { TL_LARGEST_RUN = 512 << 20 };

/* Gives UTF-8 with no byte-order mark, from UTF-8, or from UTF-16 that has one. "-" is the
 * standard input. */
int tl_decode_file(const char *path, size_t limit, tl_text *text, tally_error *err);

/* The caller frees the run, whether or not these succeed. */
int tl_run_load(const char *path, tl_run *run, tally_error *err);

/* Whatever a file holds. Its memory is the arena of `run`. */
typedef struct tl_document {
    tl_run run;
    tl_comparison *comparison; /* or NULL, for a run */
} tl_document;

int tl_document_load(const char *path, tl_document *document, tally_error *err);

#endif
