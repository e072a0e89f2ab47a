/* What ab, history and bisect share: measuring two sides by turns until they can be judged. The
 * sides are benchmark programs or whole commands, here or in checkouts. Nothing is printed. */
#ifndef TL_COMMAND_CLI_AB_MEASURE_H
#define TL_COMMAND_CLI_AB_MEASURE_H

#include "command/cli/judging.h"
#include "measure/ab/command_set.h"
#include "measure/ab/sides.h"

/* The flags and arguments. */
typedef struct tl_ab_settings {
    tl_build_recipe recipe;
    tl_bench_options bench;
    tl_judging judging;     /* not started: each comparison starts a copy */
    char *const *arguments; /* for a benchmark program's own main */
    bool of_commands;       /* rather than of benchmark programs */
    tl_strings commands;
    tl_commands_options whole;
    bool verdict_only; /* no causes are wanted, so benchmarks are not profiled */
} tl_ab_settings;

/* Refuses the flags for whole commands where there are none. */
int tl_ab_check_flags(const tl_ab_settings *settings, tally_error *err);

/* It must not move. Close it in any case; {0} may be closed too. */
typedef struct tl_ab {
    const tl_ab_settings *settings; /* needed until it has been measured */
    tl_judging judging;
    tl_bench_options bench;
    tl_ab_side sides[2];
    tl_command_set commands; /* unless it has sides, they are only ranked */
    tl_run *runs[2];
} tl_ab;

/* The steps, in order. The caller sets `sides` before they are opened, unless they are commands
 * that run here. Measuring gathers as much evidence as the verdict wants, and profiles what
 * changed. */
int tl_ab_start(tl_ab *ab, const tl_ab_settings *settings, const char *old_name,
                const char *new_name, tally_error *err);
int tl_ab_open(tl_ab *ab, tally_error *err);
int tl_ab_measure(tl_ab *ab, tally_error *err);
void tl_ab_close(tl_ab *ab);

/* All but the last of those for two built revisions, and then the causes. Unless `names` is NULL,
 * only those benchmarks are measured. */
int tl_ab_compare_checkouts(tl_ab *ab, const tl_ab_settings *settings, const tl_checkout *old,
                            const tl_checkout *new, const tl_strings *names, tally_error *err);

/* tl_checkout_check_libraries, for what each side is to run. */
int tl_ab_check_libraries(const tl_builder *builder, const tl_ab_settings *settings,
                          const tl_checkout checkouts[2], tl_strings *alerts, tally_error *err);

#endif
