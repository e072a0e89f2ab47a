/* Two benchmark programs, measured against each other. */
#ifndef TL_MEASURE_AB_INTERLEAVE_H
#define TL_MEASURE_AB_INTERLEAVE_H

#include "core/run/comparison.h"
#include "core/stats/pairing.h"
#include "measure/suite/suite.h"

/* Whether a comparison that began at `started_ns` should time one more pair. `family` is the number
 * of verdicts that will be drawn together. The answer never depends on what the pairs found. */
bool tl_interleave_needs_pair(const tl_bench_options *options, double usual_seconds,
                              uint64_t started_ns, size_t pairs, size_t family);

/* Measures the benchmarks that both suites have, by turns, and finishes the suites. The changes
 * that each pair of workers saw are added to `pairings`, in `arena`. */
void tl_interleave_suites(tl_suite *old, tl_suite *new, tl_pairings *pairings, tl_arena *arena);

#endif
