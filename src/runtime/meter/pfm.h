/* The processor's own event names, through libpfm4. */
#ifndef TL_RUNTIME_METER_PFM_H
#define TL_RUNTIME_METER_PFM_H

#include "runtime/meter/metric.h"

/* Whether libpfm4 knows the name. One that belongs to another processor makes the metric missing.
 * `err` is filled only if the library could not be asked, or the name is incomplete. */
bool tl_pfm_encode(const char *name, tl_metric *metric, tally_error *err);

/* Calls `visit` for each event of this processor's cores. */
int tl_pfm_each_event(void (*visit)(const char *name, const char *meaning, void *ctx), void *ctx,
                      tally_error *err);

#endif
