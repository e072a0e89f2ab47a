/* Clears away the journals of processes that have ended, while the command runs on, so that a
 * server that forks for each connection takes no more room the longer it serves.
 *
 * A child's place in a file is emptied and handed to a later child, and a file is removed once
 * nothing uses it. The notes that a parent keeps of its children are given back to it too. */
#ifndef TL_MEASURE_RECORD_RETIRE_H
#define TL_MEASURE_RECORD_RETIRE_H

#include "core/base/index.h"
#include "measure/record/census.h"
#include "measure/record/journals.h"

typedef struct tl_retirement {
    /* The caller sets these, and leaves the rest 0. */
    const char *folder;
    tl_census *census; /* its root is never retired */

    tl_arena arena;
    tl_index outsiders; /* pids that are known to use no journal of the recording */
    tl_index remaining; /* pids that still had a journal after the latest sweep */
} tl_retirement;

/* Call it before the command starts. False if the processes cannot be listed, and then nothing may
 * be retired. */
bool tl_retirement_start(tl_retirement *retirement);

/* Moves the journals that nothing uses any more into `ended`, and the notes of children that have
 * ended from the other journals into the census. */
void tl_retirement_sweep(tl_retirement *retirement, tl_journal_set *ended);

#endif
