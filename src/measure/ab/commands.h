/* Whole commands, measured against each other. */
#ifndef TL_MEASURE_AB_COMMANDS_H
#define TL_MEASURE_AB_COMMANDS_H

#include "measure/ab/command_set.h"
#include "measure/ab/interleave.h"

/* Sets the commands up, and runs them in rounds: each once, in a random order. That fills the set's
 * runs, and if it has sides, its pairings. A command that fails is its benchmark's error, and not
 * this function's. */
int tl_interleave_commands(tl_command_set *set, const tl_bench_options *options, tally_error *err);

/* For a set with sides: gathers the evidence that a comparison of them asks for, up to a limit.
 * `has_more` says whether there was any, in which case the runs and the pairings have changed. */
int tl_interleave_commands_further(tl_command_set *set, const tl_bench_options *options,
                                   const tl_comparison *comparison, bool *has_more,
                                   tally_error *err);

#endif
