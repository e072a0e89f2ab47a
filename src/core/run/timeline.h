/* Single events in time, which TALLY_TIMELINE=N asks for. The latest N are kept. */
#ifndef TL_CORE_RUN_TIMELINE_H
#define TL_CORE_RUN_TIMELINE_H

#include "core/json/shape.h"
#include <stdint.h>

/* The kinds of event. All but a task's whole life nest properly on their thread. */
#define TL_EVENT_SPAN "span"   /* a call; within a task, the part of it between two switches */
#define TL_EVENT_SLICE "slice" /* a task running, from a resume to a suspend */
#define TL_EVENT_TASK "task"   /* a task from its start to its end, on the thread that ended it */
#define TL_EVENT_LOCK "lock"   /* a wait for the lock of this name */
#define TL_EVENT_QUEUE "queue" /* a wait on the queue of this name */

typedef struct tl_timeline_event {
    const char *name;
    const char *kind;       /* NULL means a span */
    uint64_t thread;        /* an id in the run's threads */
    uint64_t task;          /* which task it is or was within, counting from 1; else 0 */
    double start, duration; /* in nanoseconds, the start since the profile began */
    bool unfinished;        /* a span that was never ended, or a task that was cancelled */
} tl_timeline_event;

typedef struct tl_timeline {
    TL_LIST(tl_timeline_event) events; /* in the order that they ended, so inner before outer */
    uint64_t dropped;                  /* earlier events that there was no room for */
} tl_timeline;

extern const tl_shape tl_timeline_shape;

#endif
