/* Scratch folders that go away however tally ends.
 *
 * Each has a shell of its own that waits for us to close a pipe, and then removes what is left. We
 * wait for that on a normal end or an interruption. After SIGKILL or a crash it happens by itself,
 * a moment later. */
#ifndef TL_MEASURE_CHILD_SCRATCH_H
#define TL_MEASURE_CHILD_SCRATCH_H

#include "measure/child/child.h"
#include <limits.h>

/* Start from {0}. It must not move while it has a folder. */
typedef struct tl_scratch {
    char path[PATH_MAX]; /* absolute; "" while there is no folder */
    tl_child cleaner;
    struct tl_scratch *next;
} tl_scratch;

/* Makes tally-JOB-XXXXXX under TMPDIR, closed to other users. */
int tl_scratch_make(tl_scratch *scratch, const char *job, tally_error *err);

/* Removes the folder and all that is in it, if there is one. */
void tl_scratch_remove(tl_scratch *scratch);

/* For an interruption. Async-signal-safe. */
void tl_scratch_remove_all(void);

#endif
