/* Loads runs, comparisons and Google Benchmark's results. Part of the command. */
#ifndef TL_COMMAND_LOAD_READ_H
#define TL_COMMAND_LOAD_READ_H

#include "core/run/comparison.h"

enum { TL_LARGEST_RUN = 512 << 20 };

/* The caller frees the run, whether or not these succeed. */
int tl_run_load(const char *path, tl_run *run, tally_error *err);

/* Whatever a file holds. Its memory is the arena of `run`. */
typedef struct tl_document {
    tl_run run;
    tl_comparison *comparison; /* or NULL, for a run */
} tl_document;

int tl_document_load(const char *path, tl_document *document, tally_error *err);

#endif
