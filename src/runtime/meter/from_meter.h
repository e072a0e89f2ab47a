/* Records in a run what a meter measures. */
#ifndef TL_RUNTIME_METER_FROM_METER_H
#define TL_RUNTIME_METER_FROM_METER_H

#include "core/run/run.h"
#include "runtime/meter/metric.h"

/* Fills in everything but the name. */
void tl_metric_describe(tl_arena *arena, tl_run_metric *to, const tl_metrics *metrics,
                        unsigned index);

/* Adds or updates the description of one of a meter's metrics. NULL when out of memory. */
tl_run_metric *tl_run_describe(tl_run *run, const tl_metrics *metrics, unsigned index);

/* Describes every shown metric, and stores `values`, the meter's latest figures, as the totals. */
void tl_run_set_totals(tl_run *run, const tl_metrics *metrics, const tally_value *values);

#endif
