/* The two benchmark programs that are to be compared. In each pair, the old side comes first. */
#ifndef TL_MEASURE_AB_SIDES_H
#define TL_MEASURE_AB_SIDES_H

#include "measure/ab/revisions.h"
#include "measure/suite/program.h"

typedef struct tl_ab_side {
    const char *path;      /* NULL if there is no such program */
    const char *benchmark; /* from BINARY:NAME, or NULL for all of them */
    const char *directory; /* where its workers start, or NULL for here */
    tl_bench_program program;
} tl_ab_side;

/* Reads BINARY or BINARY:NAME. */
tl_ab_side tl_ab_side_named(tl_arena *arena, const char *word);

/* Finds `binary` in two revisions that have been built. The old one may lack it only with
 * `allow_empty`. */
int tl_ab_sides_from_revisions(tl_ab_side sides[2], const tl_revisions *revisions,
                               const char *binary, bool allow_empty, tl_arena *arena,
                               tally_error *err);

/* Asks both programs for their benchmarks. `arguments`, which may be NULL, are for their own main.
 * Close each side's program afterwards in any case. */
int tl_ab_sides_open(tl_ab_side sides[2], char *const *arguments, const tl_bench_options *options,
                     tl_arena *arena, tally_error *err);

#endif
