/* The cost of a whole command, over one run or several. */
#ifndef TL_MEASURE_STAT_STAT_H
#define TL_MEASURE_STAT_STAT_H

#include "core/run/run.h"
#include "measure/stat/fixture.h"

/* The flags of `tally stat`. Zeros give the defaults. */
typedef struct tl_stat_options {
    const char *metrics, *label, *cpu_level;
    const char *simulate; /* "", or the simulated processor's settings; it implies `exact` */
    const char *out; /* if the run is to be saved, exact counts are kept by function and line */
    bool exact, kernel;
    uint64_t reps;
    tl_fixture_options fixture;
} tl_stat_options;

/* Warms the child up, runs it `reps` times or until it fails, and stores the medians as the run's
 * totals. */
int tl_stat_measure(const tl_stat_options *options, tl_child *child, tl_run *run, tally_error *err);

#endif
