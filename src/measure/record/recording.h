/* One recording of a command: a private folder, which each of its processes keeps its journals in,
 * and the environment that makes them do so. */
#ifndef TL_MEASURE_RECORD_RECORDING_H
#define TL_MEASURE_RECORD_RECORDING_H

#include "core/exact/simulated.h"
#include "measure/child/scratch.h"
#include "measure/record/census.h"
#include "measure/sampling/sampling.h"
#include "runtime/stacks/names.h"

typedef struct tl_recording {
    /* The caller sets these, and leaves the rest 0. */
    uint64_t heap_one_in; /* 0 for no heap */
    uint64_t cpu_period;  /* in ns, for the sampler inside the process; 0 to leave that out */
    uint64_t delay, duration, interval; /* in ns; 0 for none */
    const char *out, *label;            /* for what is saved at each interval */
    pid_t pid; /* of the process that is attached to, if there is no command */
    bool cpu_timer, locks, exact;
    bool simulates; /* with `exact`, on this processor */
    tl_sim_processor processor;

    tl_child *child; /* while its command runs; NULL for one that attaches */
    tl_arena arena, names;
    tl_scratch scratch;
    const char *folder;
    tl_namer namer;
    struct tl_watcher *watcher;
    tl_census census;
    tl_sampling *sampling; /* NULL unless it samples from outside; see outside.h */
    tl_strings attached;   /* the command line of `pid`, and then NULL */
} tl_recording;

/* Runs the child's command, and adds what its processes recorded to `run`. It fails only if the
 * command could not be started. */
int tl_recording_run(tl_recording *recording, tl_child *child, tl_run *run, tally_error *err);

/* Removes the folder. The run shares the recording's text, so call it once that is not needed. */
void tl_recording_close(tl_recording *recording);

static inline bool tl_recording_preloads(const tl_recording *recording)
{
    return recording->locks || recording->heap_one_in || recording->cpu_period;
}

/* The first step of tl_recording_run: makes the folder, and sets the child's environment. */
int tl_recording_prepare(tl_recording *recording, tl_child *child, tally_error *err);

/* The last step of tl_recording_run: reads the folder, once `command` has ended. Between the two,
 * tl_watcher_start must have been called. */
void tl_recording_collect(tl_recording *recording, const char *command, tl_run *run);

#endif
