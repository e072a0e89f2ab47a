/* The one way to start a process and to wait for it.
 *
 *     tl_child child = {.command = words, .role = TL_CHILD_OWNED};
 *     if (tl_child_run(&child, err) == 0)
 *         ... child.exit_status ...
 *
 * A child inherits the ignored signals and the signal mask that tally itself was started with.
 * Nothing here calls malloc, and between fork and exec only async-signal-safe calls are made. */
#ifndef TL_MEASURE_CHILD_CHILD_H
#define TL_MEASURE_CHILD_CHILD_H

#include "core/base/cpus.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "measure/exact/launch.h"
#include <sys/resource.h>
#include <sys/types.h>

/* What a signal sent to tally means for the child. signals.h has the whole account. */
typedef enum tl_child_role {
    /* The command of `stat` or `record`, which tally stands in for. It gets the signal and decides
     * what happens next. */
    TL_CHILD_WRAPPED,
    /* A worker, a build or anything else that works for tally. An interruption ends it, with all
     * its descendants, and it is killed if tally is. */
    TL_CHILD_OWNED,
    /* A helper that must see an interruption through. It ends when its input is closed. */
    TL_CHILD_SPARED,
} tl_child_role;

/* In place of a descriptor, for one of the child's standard streams. Its errors cannot be piped. */
enum { TL_STREAM_INHERITED = 0, TL_STREAM_NULL = -1, TL_STREAM_PIPE = -2 };

/* The words of a command line, as tl_child takes them. */
#define TL_WORDS(...) ((char *const *)(const char *const[]){__VA_ARGS__, NULL})

/* An exit status that was lost, because the host ignores SIGCHLD or reaps children itself. */
enum { TL_STATUS_UNKNOWN = -1 };

/* A shell gives this plus the number of the signal. */
enum { TL_DIED_OF_SIGNAL = 128 };

typedef struct tl_child {
    /* The caller sets `command`, and any of these. Zeros leave the child as we are. */
    char *const *command;
    const char *path; /* the file to execute, in place of a search of PATH for command[0] */
    char *const *environment;
    const char *directory;
    const tl_cpus *cpus;
    const tl_exact_launch *translated;
    tl_child_role role;
    int input, output, errors; /* descriptors above 2, or TL_STREAM_... */
    int shared[2];             /* more descriptors that it keeps, under the same numbers */
    bool quiet;                /* all three standard streams are /dev/null */
    bool own_group; /* it leads a process group, which the terminal's keys do not reach */
    void (*at_end)(void *ctx); /* tl_child_run calls it after the end, before the child is reaped */
    void *ctx;

    /* These are set here. */
    pid_t pid;
    enum { TL_CHILD_ABSENT, TL_CHILD_HELD, TL_CHILD_RUNNING } state;
    int release, report;       /* the pipes that let it go, and that bring back why exec failed */
    int to_input, from_output; /* our end of each TL_STREAM_PIPE, for the caller to close; or -1 */
    struct rusage usage;
    int exit_status; /* as a shell gives it, with 126 or 127 if it was not run */
    int signal;      /* that it died of, or 0 */
} tl_child;

/* A pipe whose ends are closed by exec, and are above 2 even if the standard streams are closed.
 * On failure both are -1. */
int tl_child_pipe(int ends[2]);

/* Forks, and holds the child before its exec, so that a meter can be attached. This step is
 * optional, and does nothing to a child that is held. Follow it with tl_child_run, tl_child_start
 * or tl_child_cancel. */
int tl_child_fork(tl_child *child, tally_error *err);
void tl_child_cancel(tl_child *child);

/* Runs the command to its end. Fails only if it could not be started. */
int tl_child_run(tl_child *child, tally_error *err);

/* Starts the command, and returns once it has been executed. Call tl_child_stop in the end. */
int tl_child_start(tl_child *child, tally_error *err);

/* Runs it to its end, and appends what it prints to `output`. It must read all of `input`, which
 * may be NULL, before it prints much. This fails only if it could not be run. */
int tl_child_capture(tl_child *child, const tl_text *input, tl_text *output, tally_error *err);

/* Reaps a started child if it has ended. It does not block. */
bool tl_child_has_ended(tl_child *child);

/* Sends `signal`, unless that is 0, and kills the child if it has not ended in `patience_ms`. With
 * `own_group`, both go to the group. Returns false if it had to kill. The child may be absent. */
bool tl_child_stop(tl_child *child, int signal, int patience_ms);

#endif
