#include "core/run/timeline.h"

static const tl_field event_fields[] = {
    TL_FIELD(tl_timeline_event, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_timeline_event, kind, TL_STRING),
    TL_FIELD(tl_timeline_event, thread, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_timeline_event, task, TL_INTEGER),
    TL_FIELD(tl_timeline_event, start, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_timeline_event, duration, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_timeline_event, unfinished, TL_BOOLEAN),
};
static const tl_shape event_shape = TL_SHAPE(tl_timeline_event, event_fields);

static const tl_field timeline_fields[] = {
    TL_FIELD(tl_timeline, events, TL_ARRAY, TL_OPTIONAL, &event_shape),
    TL_FIELD(tl_timeline, dropped, TL_INTEGER),
};
const tl_shape tl_timeline_shape = TL_SHAPE(tl_timeline, timeline_fields);
