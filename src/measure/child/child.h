/* A user's command, run so that it behaves as it would on its own. */
#ifndef TL_MEASURE_CHILD_CHILD_H
#define TL_MEASURE_CHILD_CHILD_H

#include "core/base/error.h"
#include "measure/exact/launch.h"
#include <sys/resource.h>
#include <sys/types.h>

typedef struct tl_child {
    /* Set by the caller. */
    char *const *command;
    char *const *environment;          /* NULL for our own */
    const tl_exact_launch *translated; /* NULL to run natively */
    bool quiet;                        /* its input and output are /dev/null */
    void (*at_end)(void *ctx); /* NULL, or called once it has ended and before it is waited for */
    void *ctx;
    /* Set here. */
    pid_t pid;
    int gate, report;
    struct rusage usage;
    int exit_status; /* as a shell gives it: 128 and a signal's number; 126 or 127 if not run */
} tl_child;

/* Forks. The child waits to be let go, so that a meter can be attached first. */
int tl_child_fork(tl_child *child, tally_error *err);

/* Lets it execute the command, and waits for its end, passing signals on meanwhile. Fails only if
 * the command could not be executed. */
int tl_child_run(tl_child *child, tally_error *err);

/* Ends a child that was never let go. */
void tl_child_cancel(tl_child *child);

#endif
