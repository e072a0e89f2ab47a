/* What all threads share of a gauge, which holds a number, or of a slot, which holds a text. */
#ifndef TL_RUNTIME_FLOW_GAUGE_H
#define TL_RUNTIME_FLOW_GAUGE_H

#include "runtime/flow/history.h"
#include "runtime/flow/notes.h"
#include "runtime/flow/topic.h"

typedef struct tl_flow_gauge {
    tl_topic topic;
    _Atomic double value, min, max; /* NaN until it is set */
    tl_level_history history;
    tl_notes notes;
} tl_flow_gauge;

#endif
