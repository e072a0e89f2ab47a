/* Gathering a run from the clients, and saving or printing it. */
#ifndef TL_RUNTIME_PROCESS_OUTPUT_H
#define TL_RUNTIME_PROCESS_OUTPUT_H

#include "core/base/error.h"
#include "core/run/run.h"
#include <stdbool.h>

/* Why a report is being made. */
typedef enum tl_occasion {
    TL_ON_REQUEST,  /* the program has called for one */
    TL_ON_SIGNAL,   /* TALLY_SIGNAL has arrived */
    TL_AT_INTERVAL, /* TALLY_INTERVAL has passed */
    TL_AT_DEATH,    /* a signal is ending the process */
    TL_AT_EXIT,     /* the process is exiting, or this copy is being unloaded */
} tl_occasion;

/* Saves the run so far to `path`; or with NULL, sends it where the environment says, unless the
 * process is muted or has made its last report. Returns 0 or a negative errno.
 *
 * It works in a signal handler: it takes no memory from malloc, and no lock that the interrupted
 * code can hold. It runs on a stack of ours. */
int tl_output(const char *path, tl_occasion occasion, tally_error *err);

/* As the library loads: complains now, rather than at exit, if TALLY_OUT cannot be written. */
void tl_output_load(void);

/* At the first measurement: readies the place where the report will go. Under `tally record`, this
 * says that a run is due, so that its loss will show. */
void tl_output_begin(void);

/* Stops all reports for good, apart from those to a named path. A benchmark's worker does this. */
void tl_output_mute(void);
bool tl_output_is_muted(void);

void tl_output_in_child(void);

#endif
