/* What tracing and sampling ask of the span profiler, whose state lives in libtally. */
#ifndef TL_JOURNAL_SPAN_H
#define TL_JOURNAL_SPAN_H

#include "run/run.h"

/* The calling thread's innermost open span, or NULL. Safe inside malloc and in a signal handler. */
TL_SHARED const char *tl_span_current_name(void);

/* Ends the process's reporting with one run, of its spans and of what `add` puts in: saved to
 * TALLY_OUT, or else printed. Does nothing where reports are muted, as in a benchmark's worker. */
TL_SHARED void tl_span_report_with(void (*add)(tl_run *run));

#endif
