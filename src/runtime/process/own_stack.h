/* Running a function on a stack of ours, so that hooks, probes and signal handlers take next to
 * nothing from the host's, which may be nearly full.
 *
 * A stack is borrowed from a pool for the length of one call. No thread owns one, so there is
 * nothing to free when a thread ends, and a nested call simply borrows another. */
#ifndef TL_RUNTIME_PROCESS_OWN_STACK_H
#define TL_RUNTIME_PROCESS_OWN_STACK_H

#include "core/base/compiler.h"
#include <stdbool.h>

typedef enum tl_own_stack_kind {
    /* 128 KiB. Signals wait until the function returns, apart from those that a fault raises. That
     * takes two system calls. */
    TL_STACK_USUAL,
    /* The same with 2 MiB, mapped for this call alone. It is for other people's code, such as the
     * loader, libdw and the demangler. */
    TL_STACK_LARGE,
    /* 128 KiB and no system call, for a caller that has blocked signals already. Otherwise a
     * handler of the host's could run on our stack: a garbage collector's would scan from there to
     * the thread's own, and one on the alternate stack could overwrite another. */
    TL_STACK_UNMASKED,
} tl_own_stack_kind;

/* Calls `function(argument)`, and returns true; or returns false at once if there is no memory for
 * a stack. It takes no lock, never calls malloc, keeps errno, and uses under 300 bytes of the
 * caller's stack. `function` must return: it may not throw, jump out or be cancelled.
 *
 * Unwind tables and frame pointers both lead back to the caller. On processors other than x86-64
 * and arm64 the stack is not switched. */
TL_SHARED bool tl_on_own_stack(tl_own_stack_kind kind, void (*function)(void *), void *argument);

/* The same on a large stack, or on a usual one if memory is too short for that. */
bool tl_on_largest_stack(void (*function)(void *), void *argument);

/* Unmaps the stacks that are not in use. */
void tl_own_stacks_free(void);

#endif
