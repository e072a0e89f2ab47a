/* A signal to one thread each time it has used a period of CPU time. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_CLOCK_H
#define TL_RUNTIME_PRELOAD_SAMPLER_CLOCK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum tl_tick_source { TL_NO_TICKS, TL_PERF_TICKS, TL_TIMER_TICKS } tl_tick_source;

/* For the calling thread. Falls back to a timer where perf events are refused. */
tl_tick_source tl_ticks_start(uint64_t period, bool try_perf);
void tl_ticks_stop(void);

/* In a forked child, which inherits neither an event nor a timer. */
void tl_ticks_forget(void);

/* Gives the thread ticks that need no further system call, as before a seccomp filter is set. */
void tl_ticks_settle(void);

/* How many periods a signal stands for; 0 if it is not one of ours. */
uint64_t tl_ticks_in(const siginfo_t *info);

/* Call it for each tick, at once. It keeps them coming. */
void tl_ticks_renew(const siginfo_t *info);

#endif
