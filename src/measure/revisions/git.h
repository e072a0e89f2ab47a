/* Runs git, and the scripts that drive it, for what they print. */
#ifndef TL_MEASURE_REVISIONS_GIT_H
#define TL_MEASURE_REVISIONS_GIT_H

#include "core/run/run.h"
#include "measure/child/child.h"

/* The command line for a script that the build has embedded, and its arguments. */
#define TL_SCRIPT(text, ...) TL_WORDS("/bin/sh", "-c", (const char *)(text), "tally", __VA_ARGS__)

/* What git prints, without the last newline; NULL if it fails. Its complaints are not shown. */
const char *tl_git_output(tl_arena *arena, char *const *command);

/* Runs one of our scripts. Such a script prints its result, or else exits with a failure and prints
 * the cause and the fix. `result` may be NULL. */
int tl_script_run(tl_child *script, const tl_text *input, tl_arena *arena, const char **result,
                  tally_error *err);

/* Notes in the run's `program` which commit is checked out in the present directory, and whether
 * tracked files differ from it. Outside a checkout, or without git, it notes nothing. */
void tl_run_add_commit(tl_run *run);

#endif
