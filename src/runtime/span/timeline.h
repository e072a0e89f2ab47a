/* The latest events of every thread, in one ring whose size TALLY_TIMELINE gives. */
#ifndef TL_RUNTIME_SPAN_TIMELINE_H
#define TL_RUNTIME_SPAN_TIMELINE_H

#include "runtime/span/state.h"

typedef enum tl_event_kind {
    TL_SPAN_EVENT,
    TL_SLICE_EVENT,
    TL_TASK_EVENT,
    TL_LOCK_EVENT,
    TL_QUEUE_EVENT,
} tl_event_kind;

typedef struct tl_raw_event {
    uint64_t start, end; /* in fine nanoseconds */
    uint64_t task;       /* 0 for the one that is running, if any */
    uint32_t name;
    uint8_t kind;
    bool unfinished;
    uint32_t thread; /* set by tl_timeline_add */
} tl_raw_event;

/* Makes the ring, once. False if there is no memory for it. */
bool tl_timeline_open(uint64_t events);

/* These do nothing unless there is a ring. The thread must be busy. */
void tl_timeline_add(tl_span_thread *thread, tl_raw_event event);
void tl_timeline_add_span(tl_span_thread *thread, const tl_open_span *frame, uint64_t now,
                          bool finished);

/* With the registry locked. `start` is the epoch's. */
void tl_timeline_forget(void);
tl_timeline *tl_timeline_collect(tl_arena *arena, uint64_t start);

#endif
