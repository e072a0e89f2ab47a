/* Which row a lock belongs to: its symbol's if it has one, and else its call site's. */
#ifndef TL_RUNTIME_FLOW_LOCK_NAMES_H
#define TL_RUNTIME_FLOW_LOCK_NAMES_H

#include "runtime/flow/lock.h"
#include "runtime/flow/topic.h"

typedef struct tl_flow_lock {
    tl_topic topic;
    bool is_mutex;
    const char *site;
} tl_flow_lock;

/* NULL for a lock of our own, or when memory is out. The thread must be busy. */
const tl_topic *tl_lock_topic(tl_span_thread *thread, const tl_attempt *attempt, bool *is_static);

#endif
