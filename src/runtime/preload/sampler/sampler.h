/* Samples the stacks of a process's threads into a journal, for `tally record --cpu`. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_SAMPLER_H
#define TL_RUNTIME_PRELOAD_SAMPLER_SAMPLER_H

#include <stdbool.h>

/* Starts on the calling thread, the first time. False if the process is not being sampled. */
bool tl_sampler_boot(void);

/* On each later thread. It stops by itself when the thread ends. */
void tl_sampler_join(void);

#endif
