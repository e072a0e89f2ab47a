/* Two benchmark programs, measured against each other. */
#ifndef TL_MEASURE_AB_INTERLEAVE_H
#define TL_MEASURE_AB_INTERLEAVE_H

#include "core/run/comparison.h"
#include "core/stats/pairing.h"
#include "measure/suite/suite.h"

typedef struct tl_interleaving {
    tl_suite *old, *new;
    tl_arena *arena;      /* holds the rest */
    tl_pairings pairings; /* the changes that each pair of workers has seen so far */
    TL_LIST(struct tl_benchmark_pair) benchmarks;
} tl_interleaving;

/* Measures the benchmarks that both suites have, by turns, and gives the suites their figures. */
void tl_interleave_start(tl_interleaving *all, tl_suite *old, tl_suite *new, tl_arena *arena);

/* Gathers the evidence that the rows of a comparison ask for, up to a limit. Returns whether there
 * is any more, in which case the figures and the pairings have changed. */
bool tl_interleave_further(tl_interleaving *all, const tl_comparison *comparison);

#endif
