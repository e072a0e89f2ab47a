/* The standard streams of a command that is run many times. Every run reads the same bytes, and
 * writes to a place that it cannot tell from one that a user would give it. (A program may do less
 * for /dev/null: GNU grep stops at its first match.) One run is open at a time. */
#ifndef TL_MEASURE_STAT_STREAMS_H
#define TL_MEASURE_STAT_STREAMS_H

#include "core/base/memory.h"
#include "measure/child/scratch.h"
#include "measure/stat/replay.h"

/* An input that can be read only once, and the file that it was copied to. */
typedef struct tl_input_copy {
    const char *name, *path;
} tl_input_copy;

/* The caller sets the first two, and leaves the rest 0. It must not move once it has been used. */
typedef struct tl_streams {
    /* The command has our own streams unless it is given others, as under `tally stat`. Otherwise
     * it writes to scratch files, and has our input only if that is a file. */
    bool inherits;
    bool is_repeated; /* there will be more than one run */

    tl_arena arena;
    tl_scratch scratch;
    TL_LIST(tl_input_copy) copies;
    bool knows_start;
    off_t start; /* where our standard input stood at first */
    tl_replay replay;
    /* These last for one run. */
    bool is_replaying;
    int opened[3];
    tl_child reader; /* of the output, if that is a pipe */
    char last_error[200];
} tl_streams;

/* Sets the child's streams for one run. `input` is a path, "-" for our own, or "null". `output` is
 * a path, "null", "pipe" or "inherit". Either may be NULL. If this succeeds, call tl_streams_close
 * after the run. */
int tl_streams_open(tl_streams *streams, const char *input, const char *output, tl_child *child,
                    tally_error *err);

/* The same for a command that only prepares or clears up, and so has no input. */
int tl_streams_open_aside(tl_streams *streams, const char *output, tl_child *child,
                          tally_error *err);

/* Keeps in `last_error` the last line that the run wrote to a scratch file as its stderr. */
int tl_streams_close(tl_streams *streams, tally_error *err);

/* Whether bytes were piped to tally that no run was given. */
bool tl_streams_left_input(const tl_streams *streams);

void tl_streams_free(tl_streams *streams);

#endif
