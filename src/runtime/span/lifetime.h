/* The profiler's part in a process's life: loading, the first span, fork and exit. */
#ifndef TL_RUNTIME_SPAN_LIFETIME_H
#define TL_RUNTIME_SPAN_LIFETIME_H

#include "runtime/span/output.h"

/* Reads the environment, the first time. A span may come before our constructor. */
void tl_span_load(void);

/* Readies the process for a thread's first span. False if spans turn out to be stopped. */
bool tl_span_first_use(void);

/* tl_output, with its cost hidden from the calling thread's open spans. */
int tl_span_report(const char *path, tl_occasion occasion, tally_error *err);

/* The last report, for a process that is about to call _exit. A signal handler may call it. */
void tl_span_report_last(void);

#endif
