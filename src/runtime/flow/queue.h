/* What all the threads that use a queue share. */
#ifndef TL_RUNTIME_FLOW_QUEUE_H
#define TL_RUNTIME_FLOW_QUEUE_H

#include "runtime/flow/history.h"
#include "runtime/flow/notes.h"
#include "runtime/flow/topic.h"
#include <tally/flow.h>

/* When each item was sent, by its number. The first ring has the latest 1,024 items, and each
 * further one every 32nd of the one before, so fixed memory reaches back 33 million. */
enum { TL_STAMP_RINGS = 4, TL_STAMP_RING_BITS = 10, TL_STAMP_STRIDE_BITS = 5 };

struct tally_queue {
    tl_topic topic;
    bool stream;
    bool inherited; /* from the parent of this process */
    _Atomic uint64_t open, most_open, capacity;
    _Atomic uint64_t opened, closed; /* in ticks */
    _Atomic uint64_t max_depth;
    /* These count from the start of the process, even while nothing is recorded. */
    _Alignas(TL_CACHE_LINE) _Atomic uint64_t in, out;
    _Alignas(TL_CACHE_LINE) tl_level_history history;
    tl_notes notes;
    _Atomic uint64_t stamps[][1 << TL_STAMP_RING_BITS]; /* a stream has none */
};

/* A receiver's probe may run ahead of the sender's. */
static inline uint64_t tl_depth(uint64_t in, uint64_t out)
{
    return in > out ? in - out : 0;
}

/* Adds a thread's wait to the count `which` of each open queue that it receives from. */
void tl_queues_held_up(const tl_span_thread *thread, int which, uint64_t since, uint64_t until);

#endif
