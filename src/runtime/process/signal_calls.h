/* Defines sigaction, signal and libc's other ways to set a signal's action. One file of a library
 * includes this and defines stand_in_sigaction, which then sees them all.
 *
 * libc's other calls reach the kernel without passing through sigaction's symbol, and a static
 * program cannot call on to them. So they are built on sigaction here, as POSIX describes them. */
#ifndef TL_RUNTIME_PROCESS_SIGNAL_CALLS_H
#define TL_RUNTIME_PROCESS_SIGNAL_CALLS_H

#include "core/base/compiler.h"
#include "runtime/process/dispositions.h"
#include <signal.h>
#include <stddef.h>

static int stand_in_sigaction(int number, const struct sigaction *action, struct sigaction *old);

static _Atomic bool interrupts_calls[TL_HIGHEST_SIGNAL + 1]; /* as siginterrupt has set it */

static tl_signal_handler *set_handler(int number, tl_signal_handler *handler, unsigned flags,
                                      bool masked)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (masked && sigaddset(&action.sa_mask, number) != 0)
        return SIG_ERR;
    return stand_in_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

static tl_signal_handler *stand_in_signal(int number, tl_signal_handler *handler)
{
    bool interrupts = number > 0 && number <= TL_HIGHEST_SIGNAL && interrupts_calls[number];
    return set_handler(number, handler, interrupts ? 0 : SA_RESTART, true);
}

static tl_signal_handler *stand_in_sysv_signal(int number, tl_signal_handler *handler)
{
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, false);
}

static tl_signal_handler *stand_in_sigset(int number, tl_signal_handler *handler)
{
    struct sigaction now;
    sigset_t only, before;
    sigemptyset(&only);
    if (sigaddset(&only, number) != 0)
        return SIG_ERR;
    tl_signal_handler *old = SIG_ERR;
    if (handler != SIG_HOLD)
        old = set_handler(number, handler, 0, false);
    else if (stand_in_sigaction(number, NULL, &now) == 0)
        old = now.sa_handler;
    if (old == SIG_ERR ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &before))
        return SIG_ERR;
    return sigismember(&before, number) ? SIG_HOLD : old;
}

static int stand_in_siginterrupt(int number, int interrupts)
{
    struct sigaction action;
    if (stand_in_sigaction(number, NULL, &action) != 0 || number > TL_HIGHEST_SIGNAL)
        return -1;
    interrupts_calls[number] = interrupts;
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return stand_in_sigaction(number, &action, NULL);
}

/* They are weak, so that a program or a sanitizer that has its own keeps it. */
#define STAND_IN(name, function)                                        \
    extern __typeof__(function) tl_libc_##name __asm__(#name) TL_SHARED \
        __attribute__((weak, alias(#function)))

STAND_IN(sigaction, stand_in_sigaction);
STAND_IN(signal, stand_in_signal);
STAND_IN(bsd_signal, stand_in_signal);
STAND_IN(ssignal, stand_in_signal);
STAND_IN(sysv_signal, stand_in_sysv_signal);
STAND_IN(__sysv_signal, stand_in_sysv_signal); /* what `signal` means in strict ISO C */
STAND_IN(sigset, stand_in_sigset);
STAND_IN(siginterrupt, stand_in_siginterrupt);

#endif
