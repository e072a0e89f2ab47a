/* A gauge, or a slot of text. */
#ifndef TL_RUNTIME_FLOW_GAUGE_H
#define TL_RUNTIME_FLOW_GAUGE_H

#include "runtime/flow/notes.h"
#include "runtime/flow/topic.h"
#include "runtime/flow/trail.h"

typedef struct tl_flow_gauge {
    tl_topic topic;
    _Atomic double value, min, max; /* NaN until it is set */
    tl_trail trail;
    tl_notes notes;
} tl_flow_gauge;

#endif
