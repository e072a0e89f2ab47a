/* What ab, history and bisect share: building two revisions, and comparing them. */
#ifndef TL_COMMAND_CLI_REVISIONS_H
#define TL_COMMAND_CLI_REVISIONS_H

#include "command/cli/judging.h"
#include "measure/ab/sides.h"

/* Builds both ends of `range` for ab, and names them in the comparison. The base is left unbuilt
 * only if the benchmark is new, and --allow-empty was given. */
int tl_cli_build_range(tl_builder *builder, const char *range, tl_judging *judging,
                       tl_checkout checkouts[2], tally_error *err);

#endif
