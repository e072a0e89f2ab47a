/* The ways in which one whole command is run. A command that fails is its benchmark's error, and
 * these functions fail only if it could not be prepared or started. */
#ifndef TL_MEASURE_AB_COMMAND_RUNS_H
#define TL_MEASURE_AB_COMMAND_RUNS_H

#include "measure/ab/command_set.h"

/* Runs it under a meter, and leaves the figures in its run's totals. */
int tl_command_run(const tl_command_set *set, const tl_whole_command *command, const char *metrics,
                   bool kernel, tally_error *err);

/* Adds those totals to its benchmark's samples. */
void tl_command_keep_totals(const tl_whole_command *command);

/* Runs it a few times under the translator, and gives its benchmark the counts. */
int tl_command_count(const tl_command_set *set, const tl_whole_command *command,
                     tl_exact_options options, tally_error *err);

/* Times it under the translator, with its code placed as `seed` says. If that cannot be done,
 * `why` says so. */
int tl_command_time_placed(const tl_command_set *set, const tl_whole_command *command,
                           uint64_t seed, double *ns, const char **why, tally_error *err);

#endif
