/* The spans' part of a report. */
#ifndef TL_RUNTIME_SPAN_REPORT_H
#define TL_RUNTIME_SPAN_REPORT_H

#include "runtime/process/output.h"

/* Adds every thread's spans, the metrics that they measure, and the warnings that they call for. */
void tl_spans_add_to_run(tl_run *run, tl_occasion occasion);

#endif
