/* A command that `tally top` starts, with snapshots on and its output kept off the screen. */
#ifndef TL_COMMAND_TOP_LAUNCH_H
#define TL_COMMAND_TOP_LAUNCH_H

#include "measure/child/scratch.h"

typedef struct tl_launch {
    tl_scratch scratch;
    tl_child child;
    char path[PATH_MAX]; /* of its snapshots */
    int output;          /* the file that takes its stdout and stderr */
    pid_t pid;
} tl_launch;

/* `out` and `metrics` may be NULL. Call tl_launch_end afterwards in any case. */
int tl_launch_start(tl_launch *launch, char **command, const char *out, const char *metrics,
                    double interval, tally_error *err);

/* Ends the command if it is still running, prints its output and removes the folder. */
void tl_launch_end(tl_launch *launch);

#endif
