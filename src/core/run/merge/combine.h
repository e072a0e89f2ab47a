/* What `tally merge` does: the sum of some runs, with how each one contributed. */
#ifndef TL_CORE_RUN_MERGE_COMBINE_H
#define TL_CORE_RUN_MERGE_COMBINE_H

#include "core/run/run.h"

typedef struct tl_merge_input {
    const char *path;
    tl_run run;
} tl_merge_input;

/* Sorts the inputs, so that their order makes no difference. `sum` shares text with them, so free
 * them after it, which the caller frees whether or not this succeeds. */
int tl_combine(tl_run *sum, tl_merge_input *inputs, size_t count, tally_error *err);

/* Its parts, which take the inputs as sorted. */
void tl_combine_benchmarks(tl_run *into, const tl_merge_input *inputs, size_t count);
void tl_combine_parts(tl_run *into, const tl_merge_input *inputs, size_t count);

#endif
