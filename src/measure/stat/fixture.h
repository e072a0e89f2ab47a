/* What surrounds each run of a command that `stat` or `ab --commands` repeats: a command that
 * prepares it, its input and its output. None of that is measured.
 *
 *     if (tl_fixture_enter(&fixture, &child, err) == 0)
 *         status = tl_fixture_leave(&fixture, tl_child_run(&child, err), err);
 */
#ifndef TL_MEASURE_STAT_FIXTURE_H
#define TL_MEASURE_STAT_FIXTURE_H

#include "core/base/flags.h"
#include "measure/stat/streams.h"

typedef struct tl_fixture_options {
    tl_strings prepare;
    const char *warmup, *input, *output;
} tl_fixture_options;

extern const tl_flag tl_fixture_flags[];

/* Reads --warmup into `runs`, which keeps its value if the flag was not given. */
int tl_fixture_warmups(const tl_fixture_options *options, uint64_t *runs, tally_error *err);

/* Where a command runs, and with what variables. NULLs leave it as we are. */
typedef struct tl_command_place {
    const char *directory;
    char *const *environment;
} tl_command_place;

/* All but `streams` may be NULL. */
typedef struct tl_fixture {
    tl_streams *streams;
    const char *prepare;        /* a shell command */
    const char *input, *output; /* as tl_streams_open takes them */
    const char *shell;          /* in place of /bin/sh */
    tl_command_place place;     /* of the command, and of those that serve it */
} tl_fixture;

const char *tl_fixture_shell(const tl_fixture *fixture);

/* Runs a shell command that `flag`, such as "--setup", gave. Fails unless it exits with 0. */
int tl_fixture_run_aside(const tl_fixture *fixture, const char *flag, const char *command,
                         tally_error *err);

/* Prepares one run, and sets the child's streams and place. */
int tl_fixture_enter(const tl_fixture *fixture, tl_child *child, tally_error *err);

/* Closes the streams. Returns `status`, which is the run's, or if that is 0 a failure of its own.
 */
int tl_fixture_leave(const tl_fixture *fixture, int status, tally_error *err);

/* Says of the latest run, which failed, how it ended, and its last line on stderr. */
const char *tl_fixture_failure(const tl_fixture *fixture, const tl_child *child, tl_arena *arena);

#endif
