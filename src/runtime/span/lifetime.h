/* How spans join the life of the process, as a client of runtime/process. */
#ifndef TL_RUNTIME_SPAN_LIFETIME_H
#define TL_RUNTIME_SPAN_LIFETIME_H

#include "runtime/process/output.h"

/* Reads the environment, the first time. A span may come before our constructor. */
void tl_span_load(void);

/* Readies the process for a thread's first span. False if spans turn out to be stopped. */
bool tl_span_first_use(void);

/* Adds every thread's spans, the metrics that they measure, and the warnings that they call for. */
void tl_spans_add_to_run(tl_run *run, tl_occasion occasion);

#endif
