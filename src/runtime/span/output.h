/* Turning the spans so far into a run, and saving or printing it. All of it works in a signal
 * handler: it takes no memory from malloc, and no lock that the interrupted code can hold. */
#ifndef TL_RUNTIME_SPAN_OUTPUT_H
#define TL_RUNTIME_SPAN_OUTPUT_H

#include "core/base/error.h"
#include "core/run/run.h"
#include <stdbool.h>

typedef enum tl_occasion {
    TL_ON_REQUEST,
    TL_AT_INTERVAL,
    TL_AT_END,  /* nothing is reported after it */
    TL_AT_EXIT, /* the same, and outside any signal handler */
} tl_occasion;

/* Saves to `path`, or with NULL, reports as the environment asks. */
int tl_output(const char *path, tl_occasion occasion, tally_error *err);

/* Has this process report at exit, even with no spans, and lets `add_heap` add to that run. */
TL_SHARED void tl_output_with_heap(void (*add_heap)(tl_run *run));
bool tl_output_has_heap(void);

/* Under `tally record`, leaves an empty file where the run is due, so that its loss shows. */
void tl_output_announce(void);

/* Says now, rather than at exit, if TALLY_OUT cannot be written. */
void tl_output_check(void);

/* For good, apart from saving to a named path. */
void tl_output_mute(void);
bool tl_output_is_muted(void);

void tl_output_after_fork(void);

#endif
