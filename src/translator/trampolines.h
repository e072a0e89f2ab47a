/* The trampolines, which switch between the program's code and the translator's.
 *
 * The translator's C runs on a private stack with every signal blocked. The trampolines block and
 * unblock them while on the program's stack, so the kernel builds each signal frame just where it
 * would natively. The labels tell recover.c where the registers are if a signal lands in one. */
#ifndef TL_TRANSLATOR_TRAMPOLINES_H
#define TL_TRANSLATOR_TRAMPOLINES_H

#include "translator/thread.h"

/* Exit stubs jump here. It calls tl_dispatch. */
extern const char tl_trampoline_leave[], tl_trampoline_leave_saved[], tl_trampoline_leave_end[];

/* Loads the thread's state and jumps to its `resume`. */
_Noreturn void tl_trampoline_resume(void);
extern const char tl_trampoline_resume_end[];

/* The handler that the kernel knows. It calls tl_signal_deliver. */
extern const char tl_trampoline_signal[];

/* rt_sigreturn, from the frame at the program's stack pointer. */
_Noreturn void tl_trampoline_sigreturn(void);

/* clone, where the child starts in tl_clone_start on its private stack. */
long tl_trampoline_clone(uint64_t flags, tl_thread *child, uint64_t parent_tid, uint64_t child_tid,
                         uint64_t tls);

_Noreturn void tl_trampoline_end_thread(uint64_t status);

/* The process starts here, given the stack that the kernel built. */
_Noreturn void tl_main(uint64_t *stack);

#endif
