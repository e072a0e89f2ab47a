/* Turning the spans so far into a run, and saving or printing it. All of it works in a signal
 * handler: it takes no memory from malloc, and no lock that the interrupted code can hold. */
#ifndef TL_SPAN_OUTPUT_H
#define TL_SPAN_OUTPUT_H

#include "base/error.h"
#include <stdbool.h>

typedef enum tl_occasion {
    TL_ON_REQUEST,
    TL_AT_INTERVAL,
    TL_AT_END, /* nothing is reported after it */
} tl_occasion;

/* Saves to `path`, or with NULL, reports as the environment asks. */
int tl_output(const char *path, tl_occasion occasion, tally_error *err);

/* Says now, rather than at exit, if TALLY_OUT cannot be written. */
void tl_output_check(void);

/* For good, apart from saving to a named path. */
void tl_output_mute(void);
bool tl_output_is_muted(void);

void tl_output_after_fork(void);

#endif
