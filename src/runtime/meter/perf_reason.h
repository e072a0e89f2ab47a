/* Why the kernel refused an event, and what to do about it. */
#ifndef TL_RUNTIME_METER_PERF_REASON_H
#define TL_RUNTIME_METER_PERF_REASON_H

#include "runtime/meter/metric.h"

/* `status` is a negative errno; -EAGAIN stands for an event that opened but never ran. */
void tl_perf_explain(tl_metric *metric, int status);

#endif
