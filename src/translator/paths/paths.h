/* Exact call paths: the cost and the number of calls of each way in which a function was reached.
 *
 * All of these do nothing unless the launcher asked for a profile. The caller holds the lock. */
#ifndef TL_TRANSLATOR_PATHS_PATHS_H
#define TL_TRANSLATOR_PATHS_PATHS_H

#include "translator/thread.h"

/* These two return false when there is too little address space. */
bool tl_paths_start(void);
bool tl_paths_start_thread(tl_thread *thread);

/* Follows the events in the calling thread's own buffer, and empties it. */
void tl_paths_follow(tl_thread *thread);

/* Follows every thread's events, and charges what each has run since to the path that it is on. */
void tl_paths_follow_all(void);

/* The calling thread is about to count from `pc`, where no event of its own has led it. */
void tl_paths_resume(tl_thread *thread, uint64_t pc);

/* The same for a signal handler, which is a root. */
void tl_paths_enter_handler(tl_thread *thread, uint64_t handler);

/* Call before code is unmapped. */
void tl_paths_forget_code(void);

/* In the child of a fork, drops the events of the threads that are gone. */
void tl_paths_keep_only(const tl_thread *thread);

/* Clears the costs, having first entered them in the ledger if `hand_in` is set. */
void tl_paths_settle(bool hand_in);

#endif
