/* The signal that brings a tick, and the stack that it arrives on.
 *
 * The signal is one that libc keeps for itself, to cancel threads. So the program cannot handle,
 * ignore, block or wait for it, and none of its own signals is merged with a tick or passes through
 * our code. Those that libc sends are handed on to libc's handler. */
#ifndef TL_RUNTIME_PRELOAD_SAMPLER_SIGNALS_H
#define TL_RUNTIME_PRELOAD_SAMPLER_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum { TL_TICK = 32 };

/* As the kernel has a set of signals. libc's functions refuse to touch this one's bit. */
#define TL_TICK_BIT (UINT64_C(1) << (TL_TICK - 1))

/* The kernel's struct sigaction, on x86-64 and arm64. */
typedef struct tl_kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} tl_kernel_action;

typedef void tl_tick_handler(uint64_t ticks, const ucontext_t *context);

/* False if the signal cannot be had. */
bool tl_signals_take(tl_tick_handler *handler);

/* Makes the calling process the one whose action is ours, as a vfork's child is not. */
void tl_signals_follow_fork(void);

/* Lets ticks reach the calling thread, whatever mask it was given. */
void tl_signals_unblock(void);

/* For a raw rt_sigaction of the signal: sets and reports the action that is behind ours. False if
 * ours is not in place, and the call should go to the kernel. */
bool tl_signals_share(const tl_kernel_action *action, tl_kernel_action *old);

#endif
