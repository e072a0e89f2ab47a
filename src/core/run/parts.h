/* A run as the command holds it: with the parts that `tally merge` made it from, if any. */
#ifndef TL_CORE_RUN_PARTS_H
#define TL_CORE_RUN_PARTS_H

#include "core/run/run.h"

/* Enough of one input to show how it differs from the others. */
typedef struct tl_run_part {
    const char *name; /* its label, or else its file */
    const char *host;
    uint64_t pid;
    tl_amounts totals;
    tl_amounts span_time;      /* in the merged run's costliest spans */
    tl_amounts benchmark_time; /* per step */
} tl_run_part;

typedef struct tl_saved_run {
    tl_run run;
    TL_LIST(tl_run_part) parts;
} tl_saved_run;

extern const tl_shape tl_saved_run_shape;

#endif
