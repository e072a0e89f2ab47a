/* Two benchmark programs, measured against each other. */
#ifndef TL_MEASURE_AB_DUEL_H
#define TL_MEASURE_AB_DUEL_H

#include "command/compare/compare.h"
#include "measure/suite/suite.h"

/* Whether a duel that began at `started_ns` should have one more pair. `family` is the number of
 * verdicts that will be drawn together. The answer never depends on what the pairs found. */
bool tl_duel_goes_on(const tl_bench_options *options, double usual_seconds, uint64_t started_ns,
                     size_t pairs, size_t family);

/* Measures the benchmarks that both suites have, and finishes the suites. */
void tl_duel(tl_suite *old, tl_suite *new, tl_pairings *pairings, tl_arena *arena);

/* Runs the costly passes, for the benchmarks that turned out worse. */
void tl_duel_look_into(tl_suite *old, tl_suite *new, const tl_comparison *comparison);

#endif
