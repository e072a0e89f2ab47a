/* Exact call paths: the cost and the number of calls of each way in which a function was reached.
 *
 * Translated code follows the usual calls and returns by itself (sites.h). This is the rest. All
 * of these do nothing unless the launcher asked for a profile. The caller holds the lock, and
 * `thread` is the calling one, unless it has yet to start. */
#ifndef TL_TRANSLATOR_PATHS_PATHS_H
#define TL_TRANSLATOR_PATHS_PATHS_H

#include "translator/cache.h"

/* These two return false when there is too little address space. */
bool tl_paths_start(void);
bool tl_paths_start_thread(tl_thread *thread);

/* Does the work of the site that left by this exit. Returns where in the cache to go on. */
uint64_t tl_paths_serve(tl_thread *thread, const tl_exit *exit);

/* A signal has stopped the thread at `code`. Counts as much of the block as has run, and follows
 * the branch that it had made, if any, to `pc`. */
void tl_paths_recover(tl_thread *thread, uint64_t code, uint64_t pc);

/* The thread is counting again, and may have made calls and returns while it was not. */
void tl_paths_resume(tl_thread *thread, uint64_t pc);

/* Call whenever the translator sends the thread to a `pc` of its own choosing. */
void tl_paths_go_on(tl_thread *thread, uint64_t pc);

/* A signal handler is a root. The stack pointer is at its return address, and then at `context`. */
void tl_paths_enter_handler(tl_thread *thread, uint64_t handler);
void tl_paths_leave_handler(tl_thread *thread, uint64_t context);

/* Takes back the system call that the thread is making. */
void tl_paths_uncount_syscall(tl_thread *thread);

/* Call when addresses are unmapped, since other code may then take them. */
void tl_paths_forget_code(uint64_t start, uint64_t end, bool was_translated);

/* Call when a module is mapped. Calls to code that was there before are then looked up afresh. */
void tl_paths_note_module(uint64_t start, uint64_t end);

#endif
