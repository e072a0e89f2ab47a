/* One recording of a command: a private folder, which each of its processes leaves files in, and
 * the environment that makes them do so. */
#ifndef TL_MEASURE_RECORD_RECORDING_H
#define TL_MEASURE_RECORD_RECORDING_H

#include "core/run/run.h"
#include "measure/record/warm.h"
#include <sys/types.h>

typedef struct tl_recording {
    /* Set by the caller. */
    uint64_t heap_one_in; /* 0 for no heap */
    uint64_t cpu_period;  /* in ns; 0 for no samples */
    bool cpu_timer, locks;
    /* Set here. */
    tl_arena arena, names;
    tl_namer namer;
    tl_warming warming;
    const char *folder;
    tl_strings environment; /* ends with NULL */
    TL_LIST(tl_run) parts;  /* the processes' own runs, whose text the result shares */
    uint64_t silent;        /* once collected: processes that began a run and never saved it */
} tl_recording;

int tl_recording_open(tl_recording *recording, tally_error *err);

/* Adds what the processes left to `run`, once `command`, whose pid was `root`, has ended. */
void tl_recording_collect(tl_recording *recording, const char *command, pid_t root, tl_run *run);

/* Removes the folder. Call it once the run is no longer needed, whether or not opening worked. */
void tl_recording_close(tl_recording *recording);

#endif
