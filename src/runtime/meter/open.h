#ifndef TL_RUNTIME_METER_OPEN_H
#define TL_RUNTIME_METER_OPEN_H

#include "runtime/meter/source.h"

/* Makes a meter that was inherited through fork count the calling thread of this process. */
void tl_meter_follow_fork(tally_meter *meter);

#endif
