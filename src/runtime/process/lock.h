/* Locks for the slow paths. Signals wait while one is held, so that a handler can take it too.
 *
 * For that to be safe, whoever holds one must never wait for anything that the host's threads may
 * hold, such as a lock of malloc's or the loader's. For the same reason none is held across fork:
 * the child makes its locks anew. */
#ifndef TL_RUNTIME_PROCESS_LOCK_H
#define TL_RUNTIME_PROCESS_LOCK_H

#include "core/base/local.h"
#include "core/base/thread.h"
#include <signal.h>
#include <stdbool.h>

/* Above 0 while this thread takes or holds one of these. It tells the hooks of `tally record
 * --locks` that the call is not the program's. */
TL_LOCAL_DECLARE(unsigned, tl_own_calls);

/* Fills a set with every signal but those that faults raise: the kernel kills a process that has
 * one of those blocked when it comes, where the host might have handled it. */
void tl_signals_fill_blockable(sigset_t *set);

typedef struct tl_held {
    pthread_mutex_t *mutex;
    sigset_t signals;
} tl_held;

tl_held tl_lock(pthread_mutex_t *mutex);
void tl_unlock(const tl_held *held);

/* In a forked child: makes the lock anew, and returns whether another thread had it at the fork. */
bool tl_lock_renew(pthread_mutex_t *mutex);

/* False until any one has been taken. Until then there is nothing under them for a forked child to
 * put right, and leaving their pages alone spares it a fault for each. */
bool tl_locks_were_used(void);

/* Holds a lock until the scope ends. */
#define TL_HOLD(mutex) tl_held tl_held_ __attribute__((cleanup(tl_unlock), unused)) = tl_lock(mutex)

#endif
