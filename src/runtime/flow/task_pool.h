/* The records of open tasks. They are reused but never unmapped, so a stale handle is harmless. */
#ifndef TL_RUNTIME_FLOW_TASK_POOL_H
#define TL_RUNTIME_FLOW_TASK_POOL_H

#include "runtime/flow/topic.h"

/* A record's state has these flags in its low bits, and its token above them. */
enum {
    TL_TASK_WAITING = 1,
    TL_TASK_RUNNING = 2,
    TL_TASK_TO_FINISH = 4,
    TL_TASK_TO_CANCEL = 8,
    TL_TASK_FLAG_BITS = 4,
    TL_TASK_FLAGS = (1 << TL_TASK_FLAG_BITS) - 1,
};

typedef struct tl_open_task {
    _Atomic uint64_t state;
    const tl_topic *_Atomic topic;
    _Atomic uint64_t started;   /* in ticks */
    const void *_Atomic runner; /* stands for the thread that is running it */
    _Atomic uint32_t next_free;
    /* The rest belongs to whichever thread set TL_TASK_RUNNING. */
    int last_thread;
    bool scoped;
    uint64_t number;
    /* Its parked spans, innermost first. The last is the task's own. */
    char *parked;
    size_t room, stride, depth;
    uint64_t generation;
} tl_open_task;

/* A free record, and a new token for it; NULL if there are too many, or memory is out. */
tl_open_task *tl_task_take(uint64_t *token);
void tl_task_give_back(tl_open_task *task);

/* The record that a token would be for, or NULL. Its state tells whether it still is. */
tl_open_task *tl_task_of(uint64_t token);

/* The records by index, then NULL. */
tl_open_task *tl_task_at(size_t index);

#endif
