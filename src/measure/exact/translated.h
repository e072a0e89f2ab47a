/* A whole command under the counting translator. */
#ifndef TL_MEASURE_EXACT_TRANSLATED_H
#define TL_MEASURE_EXACT_TRANSLATED_H

#include "core/run/run.h"
#include "measure/exact/launch.h"

/* What one or more runs of a command counted. Start from {0}. */
typedef struct tl_translated {
    tl_exact_launch launch;
    bool prepared;
    tl_reals counts[TL_SIM_COUNTS];
    const char *model; /* the simulated processor's name, if one was asked for */
    bool is_sampled;
    unsigned hints;
    const char *missing;
    tl_run_code *code;
} tl_translated;

/* Returns the launch for the next run, or NULL if the command has to run natively. */
const tl_exact_launch *tl_translated_prepare(tl_translated *all, tl_run *run, const char *program,
                                             tl_exact_options options);

/* After each run. */
void tl_translated_collect(tl_translated *all, tl_run *run);

/* The metric that counts[index] is of; NULL for a simulated one that was not asked for. */
const tl_traits *tl_translated_metric(const tl_translated *all, int index);

/* Puts the counts among the run's totals, or says why they are missing. */
void tl_translated_record(tl_translated *all, tl_run *run);

#endif
