/* Keeps ticks off a thread's own stack, which may be nearly full. Each thread has an alternate
 * signal stack of ours for as long as the program gives it none. The program sees only its own. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_STACK_H
#define TL_RUNTIME_PRELOAD_SAMPLER_STACK_H

#include <signal.h>
#include <stdbool.h>

typedef enum tl_stack_room { TL_STACK_READY, TL_STACK_REFUSED, TL_STACK_TOO_SMALL } tl_stack_room;

/* Sees that the calling thread has an alternate stack with room for a tick. */
tl_stack_room tl_stack_prepare(void);

/* As the thread ends, once it has no ticks. */
void tl_stack_release(void);

/* sigaltstack, as the program is to see it. */
int tl_stack_share(const stack_t *stack, stack_t *old);

/* Whether an address is on an alternate stack that the program gave this thread; or on either. */
bool tl_stack_is_programs(const void *address);
bool tl_stack_is_alternate(const void *address);

#endif
