/* What the event sources of systems other than Linux share. */
#ifndef TL_RUNTIME_METER_STAND_INS_H
#define TL_RUNTIME_METER_STAND_INS_H

#include "runtime/meter/source.h"

/* Hands a software event to the source that has the same figure, or loses it. Returns whether it
 * was one, or was lost already. */
bool tl_event_stand_in(tl_metric *metric);

#endif
