/* What the kernel and the allocator say of each thread, and of the process. */
#ifndef TL_RUNTIME_SPAN_USAGE_H
#define TL_RUNTIME_SPAN_USAGE_H

#include "runtime/span/state.h"

/* Starts to follow the calling thread. */
void tl_usage_open(tl_span_thread *thread);

/* The rest are called with the registry locked, which guards what they remember. */

/* A thread's id, name and usage, as of now. */
tl_run_thread tl_usage_describe(tl_arena *arena, const tl_span_thread *thread);

/* Adds the process, and the threads that have run no span or probe. */
void tl_usage_add_rest(tl_arena *arena, tl_run_profile *profile, const struct tl_setup *setup);

void tl_usage_forget(void);

/* Our own background thread, which is left out. */
extern _Atomic int tl_own_thread;

#endif
