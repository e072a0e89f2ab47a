/* Every public header. */
#ifndef TALLY_TALLY_H
#define TALLY_TALLY_H

#include "bench.h"
#include "flow.h"
#include "heap.h"
#include "meter.h"
#include "span.h"

#endif
