/* What ab, history and bisect share: building two revisions, and comparing them. */
#ifndef TL_COMMAND_CLI_REVISIONS_H
#define TL_COMMAND_CLI_REVISIONS_H

#include "command/cli/judging.h"
#include "measure/ab/command_set.h"
#include "measure/ab/sides.h"

/* Builds both ends of `range` for ab, and names them in the comparison. The base is left unbuilt
 * only if the benchmark is new, and --allow-empty was given. `commands` are what will be run, if
 * the recipe has no binary. */
int tl_cli_build_range(tl_builder *builder, const char *range, const tl_strings *commands,
                       tl_judging *judging, tl_checkout checkouts[2], tally_error *err);

/* tl_checkout_check_libraries, for what each side is to run. */
int tl_cli_check_libraries(const tl_builder *builder, const tl_strings *commands,
                           const tl_checkout checkouts[2], tl_strings *alerts, tally_error *err);

/* The flags of a command that compares revisions many times over. */
typedef struct tl_revision_settings {
    tl_build_recipe recipe;
    tl_bench_options bench;
    tl_judging judging;     /* not started: each comparison starts a copy */
    char *const *arguments; /* for the benchmark program's own main */
    tl_strings commands;    /* whole commands, in place of the recipe's binary */
    tl_commands_options whole;
} tl_revision_settings;

/* It must not move. Close it in any case; {0} may be closed too. */
typedef struct tl_revision_comparison {
    tl_judging judging;
    tl_run *runs[2];
    tl_bench_options bench;
    tl_ab_side sides[2];
    tl_command_set commands;
} tl_revision_comparison;

/* Does all that ab does with two built revisions, short of printing. Unless `names` is NULL, only
 * those benchmarks are measured. */
int tl_cli_compare_checkouts(tl_revision_comparison *ab, const tl_revision_settings *settings,
                             const tl_checkout *old, const tl_checkout *new,
                             const tl_strings *names, tally_error *err);
void tl_revision_comparison_close(tl_revision_comparison *ab);

#endif
