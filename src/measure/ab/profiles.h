/* The profiles that explain a verdict. They are too slow to take of every benchmark. */
#ifndef TL_MEASURE_AB_PROFILES_H
#define TL_MEASURE_AB_PROFILES_H

#include "core/run/comparison.h"
#include "measure/ab/command_set.h"
#include "measure/suite/suite.h"

/* Finds the spans, call paths and allocation sites of the benchmarks that turned out worse or
 * better, and where only their time moved, takes CPU samples. */
void tl_profile_changes(tl_suite *old, tl_suite *new, const tl_comparison *comparison);

/* The same for whole commands with sides, whose runs have their call paths already. */
void tl_profile_commands(const tl_command_set *set, const tl_comparison *comparison);

#endif
