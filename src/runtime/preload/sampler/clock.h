/* A signal to one thread each time it has used a period of CPU time. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_CLOCK_H
#define TL_RUNTIME_PRELOAD_SAMPLER_CLOCK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Few programs use it, and it is ignored by default, so a tick that is pending across exec, or that
 * comes after a program has reset every handler, does no harm. */
enum { TL_TICK = SIGURG };

typedef enum tl_tick_source { TL_NO_TICKS, TL_PERF_TICKS, TL_TIMER_TICKS } tl_tick_source;

/* For the calling thread. Falls back to a timer where perf events are refused. */
tl_tick_source tl_ticks_start(uint64_t period, bool try_perf);
void tl_ticks_stop(void);

/* A thread's first period is of random length. This ends it now, and starts the regular ones. */
void tl_ticks_settle(void);

/* How many periods a signal stands for; 0 if it is not one of ours. Call it for each, at once. */
uint64_t tl_ticks_in(const siginfo_t *info);

#endif
