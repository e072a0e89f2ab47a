/* Two whole commands, measured against each other. */
#ifndef TL_MEASURE_AB_COMMANDS_H
#define TL_MEASURE_AB_COMMANDS_H

#include "measure/ab/interleave.h"

/* Runs the old command and the new by turns. Each fills one of `runs`, which start empty, with a
 * single benchmark whose step is the whole command. A command that fails is that benchmark's error,
 * and not this function's. */
int tl_interleave_commands(const char *const commands[2], const tl_bench_options *options,
                           tl_run runs[2], tl_pairings *pairings, tally_error *err);

#endif
