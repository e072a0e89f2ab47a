/* The whole commands that `tally ab --commands` is to run: each one as it was written, at each
 * combination of the parameters. */
#ifndef TL_MEASURE_AB_COMMAND_SET_H
#define TL_MEASURE_AB_COMMAND_SET_H

#include "core/run/run.h"
#include "measure/ab/looks.h"
#include "measure/stat/fixture.h"

/* The flags that only whole commands take. */
typedef struct tl_commands_options {
    tl_fixture_options fixture;
    tl_strings setup, cleanup, names;
    tl_strings scans, lists; /* the three words of each scan, and the two of each list */
    const char *step, *shell;
    bool ignore_failure;
} tl_commands_options;

extern const tl_flag tl_commands_flags[];

/* Whether any of those flags was given. */
bool tl_commands_flags_given(const tl_commands_options *options);

typedef struct tl_whole_command {
    const char *name; /* for people: no other command of the set has it */
    const char *text;
    char *const *argv;
    tl_fixture fixture;
    const char *setup, *cleanup;
    bool is_set_up;
    tl_run *run;
    tl_run_benchmark *result; /* in that run; its step is the whole command */
    /* The old side of a pair keeps these. The lists are of runs with code placed at random. */
    tl_looks looks;
    tl_reals placed_changes, placed_ns;
} tl_whole_command;

/* Start from {0}. It must not move. */
typedef struct tl_command_set {
    tl_arena arena;
    const tl_commands_options *options;
    uint64_t warmups;
    /* Two commands are an old side and a new one. They alternate in `commands`, and each pair has
     * a benchmark of one name in the two `runs`. Any other number all go in the first run. */
    bool has_sides;
    bool uses_shell;
    TL_LIST(tl_whole_command) commands;
    tl_run runs[2];
    tl_pairings pairings;
    tl_strings warnings;
    tl_streams streams;
} tl_command_set;

/* Works out the set, and runs nothing. `places` is NULL, or says where the old side runs and
 * where the new one does; one command then serves for both. Free the set afterwards in any case. */
int tl_command_set_plan(tl_command_set *set, const tl_commands_options *options,
                        const tl_strings *texts, const tl_command_place places[2],
                        tally_error *err);

/* Runs each different --setup command once. */
int tl_command_set_set_up(tl_command_set *set, tally_error *err);

/* The same for --cleanup, where the set-up was done. A failure is one of the set's warnings. */
void tl_command_set_clean_up(tl_command_set *set);

void tl_command_set_free(tl_command_set *set);

#endif
