/* What the kernel and the allocator say of each thread, and of the process. */
#ifndef TL_RUNTIME_PROCESS_USAGE_H
#define TL_RUNTIME_PROCESS_USAGE_H

#include "core/run/profile.h"
#include <tally/meter.h>

/* A thread that has measured something, and whose usage is counted from that moment. */
typedef struct tl_followed_thread {
    uint64_t since, cpu_before; /* the monotonic clock and its CPU time, at that moment */
    tally_meter *heap_meter;    /* NULL without the malloc hooks */
} tl_followed_thread;

/* Starts to follow the calling thread. Counting freed bytes slows malloc, so it is optional. */
void tl_usage_follow(tl_followed_thread *thread, bool with_freed_bytes);
void tl_usage_unfollow(tl_followed_thread *thread);

/* A thread's id, name and usage, as of now. `followed` may be NULL. */
tl_run_thread tl_usage_describe(tl_arena *arena, int id, const tl_followed_thread *followed);

/* Adds the process, and the threads that no client has put in the profile. */
void tl_usage_add_rest(tl_arena *arena, tl_run_profile *profile);

/* Forgets how busy each thread was between earlier reports. */
void tl_usage_forget(void);
void tl_usage_in_child(void);

#endif
