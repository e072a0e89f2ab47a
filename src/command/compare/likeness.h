/* Whether two runs can be compared, and how far the machine alone may have moved their times. */
#ifndef TL_COMMAND_COMPARE_LIKENESS_H
#define TL_COMMAND_COMPARE_LIKENESS_H

#include "command/compare/subject.h"
#include "core/run/comparison.h"

/* Fails if the metric means different things in the two runs. */
int tl_check_metric_alike(const tl_run *old, const tl_run *new, const char *metric,
                          tally_error *err);

/* Fails if their exact counts were taken for different processors. */
int tl_check_code_alike(const tl_run_code *old, const tl_run_code *new, tally_error *err);

/* Warns of differences in the machine, compiler, libc and CPU baseline. */
void tl_warn_unlike(tl_comparison *out, const tl_run *old, const tl_run *new);

/* A time that no set of workers vouches for may hold a preemption. This widens its bounds. */
tl_measure tl_allow_for_interruption(const tl_subject *subject, const tl_measure *measure);

/* As a fraction: 1 means twofold. */
double tl_drift_between(const tl_run *old, const tl_run *new);

#endif
