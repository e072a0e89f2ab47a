/* Shares the tick's signal with the program. The program may handle, ignore or block it, and sees
 * what it set; but ticks still reach us, and never reach it. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_SIGNALS_H
#define TL_RUNTIME_PRELOAD_SAMPLER_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

typedef void tl_tick_handler(uint64_t ticks, const ucontext_t *context);

void tl_signals_take(tl_tick_handler *handler);

/* Lets ticks reach a new thread, whatever mask it was given. */
void tl_signals_join(void);

/* Makes the real mask what the program thinks it is, so that a new thread inherits that. */
void tl_signals_leave(void);

#endif
