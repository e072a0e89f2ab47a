/* Gives several runs of a command the bytes that arrive once on tally's standard input.
 *
 * The input is not read to its end beforehand, since it may have none, or may be meant for whoever
 * called us. Each run gets a pipe of its own. A thread fills that with what earlier runs were
 * given, and then with more from the source, which it records. */
#ifndef TL_MEASURE_STAT_REPLAY_H
#define TL_MEASURE_STAT_REPLAY_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/* The caller sets `record`, and leaves the rest 0. */
typedef struct tl_replay {
    int record; /* an empty file, open to read and write */
    off_t recorded;
    bool has_ended; /* the source has no more */
    int failure;    /* an errno */
    int pipe[2], stop[2];
    pthread_t thread;
} tl_replay;

/* Returns the descriptor that the next run is to read, or a negative errno. */
int tl_replay_start(tl_replay *replay);

/* Call it once that run is over. It fails if the run may not have been given everything. */
int tl_replay_stop(tl_replay *replay);

#endif
