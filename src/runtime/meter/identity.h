/* Which thread of which process is running, without a system call. */
#ifndef TL_RUNTIME_METER_IDENTITY_H
#define TL_RUNTIME_METER_IDENTITY_H

#include "core/base/local.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct tl_identity {
    const _Atomic uint64_t *process_now; /* a fork sets it to 0 in the child */
    uint64_t process, thread;
} tl_identity;

/* Unlike a thread's id or address, this is never reused. It is 0 until tl_identity_get. */
TL_LOCAL_DECLARE(uint64_t, tl_thread_serial);

tl_identity tl_identity_get(void);

static inline bool tl_is_same_process(const tl_identity *identity)
{
    return atomic_load_explicit(identity->process_now, memory_order_relaxed) == identity->process;
}

static inline bool tl_is_same_thread(const tl_identity *identity)
{
    return TL_MINE(tl_thread_serial) == identity->thread;
}

#endif
