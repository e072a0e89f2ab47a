/* The parts of tally ab. */
#ifndef TL_COMMAND_CLI_AB_H
#define TL_COMMAND_CLI_AB_H

#include "command/cli/judging.h"
#include "measure/child/scratch.h"
#include "measure/suite/options.h"

/* Two revisions, built in a scratch directory that is removed even if we are killed. */
typedef struct tl_revisions {
    const char *names[2];       /* old, then new */
    const char *directories[2]; /* what stands for the present directory in each */
    bool old_is_built;
    tl_scratch scratch;
} tl_revisions;

/* Fails if the new side does not build. Start from {0}, and remove them in any case. */
int tl_revisions_build(tl_revisions *revisions, const char *range, const char *build,
                       const char *binary, tl_arena *arena, tally_error *err);
void tl_revisions_remove(tl_revisions *revisions);

/* Interleaves two whole commands. Each becomes a run with one benchmark, whose step is the command.
 */
int tl_commands_duel(const char *const commands[2], const tl_bench_options *options, tl_run runs[2],
                     tl_pairings *pairings, tally_error *err);

#endif
