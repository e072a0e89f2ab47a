/* Waits for locks and queues, as metrics of the spans that they happen in.
 *
 * A wait is slow already, so it does all the work, and spans that never wait pay nothing. */
#ifndef TL_RUNTIME_SPAN_WAITS_H
#define TL_RUNTIME_SPAN_WAITS_H

#include "runtime/span/state.h"

/* One call's waits. */
typedef struct tl_call_waits {
    int64_t time[TL_WAIT_KINDS];
    int64_t longest;
    uint64_t name; /* of the lock or queue that the longest was for */
} tl_call_waits;

/* Charges a wait that has just ended to the open spans. The thread must be busy. */
void tl_waits_charge(tl_span_thread *thread, tl_wait_kind kind, uint32_t name, int64_t time);

/* For any thread: the waits of one of a node's latest calls. */
tl_call_waits tl_waits_of_call(const tl_node *node, uint64_t number);

/* A task takes the waits of its open calls with it, and brings them back. */
void tl_waits_take(tl_node *node);
void tl_waits_give(tl_span_thread *thread, tl_node *node, const tl_call_waits *more,
                   uint32_t weight);

/* Adds the metrics of a node that has waited to its span, which has its time already. */
void tl_waits_read(tl_arena *arena, const tl_node *node, tl_run_span *span);

#endif
