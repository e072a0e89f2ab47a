/* Samples the stacks of a process's threads into a journal, for `tally record --cpu`. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_SAMPLER_H
#define TL_RUNTIME_PRELOAD_SAMPLER_SAMPLER_H

#include <stdbool.h>

/* Starts on the calling thread, the first time. False if the process is not being sampled. */
bool tl_sampler_boot(void);

/* On each later thread. It stops by itself when the thread ends. */
void tl_sampler_join(void);

/* Stops sampling the calling thread, because its alternate signal stack is too small. */
void tl_sampler_decline_thread(void);

/* In a child that was made without fork handlers. It is async-signal-safe. */
void tl_sampler_follow_fork(void);

/* Whether clone with these flags makes a child that is like one of fork's. */
bool tl_clone_is_fork(unsigned long flags);

#endif
