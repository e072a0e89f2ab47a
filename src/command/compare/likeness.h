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

/* Repeats what the runs themselves warn of, for the benchmarks that both have. */
void tl_pass_on_warnings(tl_comparison *out, const tl_subjects *old, const tl_subjects *new);

/* How far apart the counts of one benchmark can be, as a fraction, for having been taken over these
 * numbers of steps. 0 steps stands for any number. Unless the benchmarks are NULL, their search
 * for rare costs may narrow it. */
double tl_drift_from_steps(const tl_run_benchmark *old, uint64_t old_steps,
                           const tl_run_benchmark *new, uint64_t new_steps);

/* Whether it was imported from a tool that does not say what kind of machine it ran on. Such a
 * machine may be a busy guest. */
bool tl_machine_is_unknown(const tl_run *run);

/* A time that no set of workers vouches for may hold a preemption. This widens its bounds. */
tl_measure tl_allow_for_interruption(const tl_subject *subject, const tl_measure *measure);

/* As a fraction: 1 means twofold. */
double tl_drift_between(const tl_run *old, const tl_run *new);

#endif
