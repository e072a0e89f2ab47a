/* Runs git, and the scripts that drive it, for what they print. */
#ifndef TL_MEASURE_REVISIONS_GIT_H
#define TL_MEASURE_REVISIONS_GIT_H

#include "core/base/text.h"
#include "core/run/run.h"
#include "measure/child/child.h"

/* The words of a command line, as tl_child takes them. */
#define TL_WORDS(...) ((char *const *)(const char *const[]){__VA_ARGS__, NULL})

/* The same for a script that the build has embedded, and its arguments. */
#define TL_SCRIPT(text, ...) TL_WORDS("/bin/sh", "-c", (const char *)(text), "tally", __VA_ARGS__)

/* Runs `child` to its end, and appends what it prints to `output`. It must read all of `input`,
 * which may be NULL, before it prints much. This fails only if it could not be run. */
int tl_child_capture(tl_child *child, const tl_text *input, tl_text *output, tally_error *err);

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
