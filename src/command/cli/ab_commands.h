/* tally ab --commands */
#ifndef TL_COMMAND_CLI_AB_COMMANDS_H
#define TL_COMMAND_CLI_AB_COMMANDS_H

#include "command/cli/judging.h"
#include "measure/ab/commands.h"

/* Measures a set that has been planned, and cleans up after it. If it has sides, they are judged,
 * and profiled where that will explain a change. Nothing is printed. */
int tl_cli_measure_commands(tl_command_set *set, const tl_bench_options *bench, tl_judging *judging,
                            tally_error *err);

/* Measures the commands in `texts`. Two are judged, as the old and the new; any other number are
 * ranked. `places` is as for tl_command_set_plan. Returns what a command does. */
int tl_cli_compare_commands(const tl_commands_options *options, const tl_bench_options *bench,
                            tl_judging *judging, const tl_strings *texts,
                            const tl_command_place places[2], tally_error *err);

#endif
