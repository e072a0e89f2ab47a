/* The two benchmark programs that are to be compared. In each pair, the old side comes first. */
#ifndef TL_MEASURE_AB_SIDES_H
#define TL_MEASURE_AB_SIDES_H

#include "measure/revisions/checkout.h"
#include "measure/suite/program.h"

typedef struct tl_ab_side {
    const char *path;         /* NULL if there is no such program */
    const char *benchmark;    /* from BINARY:NAME, or NULL for all of them */
    const char *directory;    /* where its workers start, or NULL for here */
    char *const *environment; /* that they start from, or NULL for ours */
    const char *top;          /* of the scratch checkout that it was built in, or NULL */
    tl_bench_program program;
} tl_ab_side;

/* Reads BINARY or BINARY:NAME. */
tl_ab_side tl_ab_side_named(tl_arena *arena, const char *word);

/* The program of a checkout, with no `path` unless it was built. */
tl_ab_side tl_ab_side_of(const tl_checkout *checkout);

/* Asks both programs for their benchmarks. `arguments`, which may be NULL, are for their own main.
 * Close each side's program afterwards in any case. */
int tl_ab_sides_open(tl_ab_side sides[2], char *const *arguments, const tl_bench_options *options,
                     tl_arena *arena, tally_error *err);

#endif
