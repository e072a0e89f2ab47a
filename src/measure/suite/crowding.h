/* Whether a benchmark's threads had processors to run on together. If other programs take those,
 * the threads run by turns, and a new lock or false sharing costs nothing that a clock can see. */
#ifndef TL_MEASURE_SUITE_CROWDING_H
#define TL_MEASURE_SUITE_CROWDING_H

#include "measure/suite/suite.h"

/* Whether other threads work during its steps, as far as is known. A pool that sleeps through them
 * does not count. */
bool tl_trial_uses_threads(const tl_trial *trial);

/* These go round the timing of a benchmark, and do nothing unless it has threads. Every worker that
 * started in between must have ended. */
void tl_crowding_begin(tl_trial *trial);
void tl_crowding_end(tl_trial *trial);

/* If too few processors were free, says so and what to do, in the run's arena; else NULL. */
const char *tl_crowding_warning(const tl_trial *trial);

#endif
