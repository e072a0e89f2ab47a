/* Signals. The kernel builds each frame as it would natively, for a handler of ours. That puts
 * the program's own state in the frame, and runs the program's handler on it, translated. */
#ifndef TL_TRANSLATOR_SIGNALS_H
#define TL_TRANSLATOR_SIGNALS_H

#include "translator/thread.h"

#include <signal.h>

enum { TL_SIGNALS = 64 };

/* As rt_sigaction takes it. */
typedef struct {
    uint64_t handler, flags, restorer, mask;
} tl_action;

/* What the program asked for, for the signals whose handler in the kernel is ours. */
typedef struct tl_actions {
    tl_action of[TL_SIGNALS + 1];
    bool is_released;
} tl_actions;

/* Catches the signals that would kill the process, so that it can hand in its counts first. */
void tl_signals_start(tl_thread *thread);

/* After a fork, makes the thread's actions the process's: a vforked parent had its own. */
void tl_signals_adopt(tl_thread *thread);

/* Gives the kernel the program's own handlers, for running natively. */
void tl_signals_release(tl_actions *actions);

_Noreturn void tl_signal_deliver(int number, siginfo_t *info, ucontext_t *context,
                                 tl_thread *thread, uint64_t frame);

#endif
