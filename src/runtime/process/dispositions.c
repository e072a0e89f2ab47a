/* A static program that sets a signal's action links this file, so it needs no other part of the
 * runtime. */
#include "runtime/process/dispositions.h"

#include "core/base/platform.h"
#include "runtime/process/lock.h"
#include <dlfcn.h>
#include <stdatomic.h>

typedef void signal_handler(int);
typedef int action_setter(int, const struct sigaction *, struct sigaction *);

enum { HIGHEST_SIGNAL = 128 };

static signal_handler *_Atomic ours[HIGHEST_SIGNAL + 1];
static _Atomic bool hidden;

static action_setter *real_sigaction(void);

static int set_ours(int number, signal_handler *handler, struct sigaction *old)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    tl_signals_fill_blockable(&action.sa_mask);
    return real_sigaction()(number, &action, old);
}

static bool has_handler(int number, signal_handler *handler)
{
    struct sigaction now;
    return real_sigaction()(number, NULL, &now) == 0 && now.sa_handler == handler;
}

bool tl_disposition_take(int number, signal_handler *handler)
{
    struct sigaction old;
    if (number > HIGHEST_SIGNAL || !has_handler(number, SIG_DFL))
        return tl_disposition_is_ours(number);
    ours[number] = handler;
    if (set_ours(number, handler, &old) != 0)
        return false;
    if (old.sa_handler != SIG_DFL) /* another thread has just set its own */
        real_sigaction()(number, &old, NULL);
    return old.sa_handler == SIG_DFL;
}

static signal_handler *our_handler_for(int number)
{
    return number > 0 && number <= HIGHEST_SIGNAL ? ours[number] : NULL;
}

bool tl_disposition_is_ours(int number)
{
    signal_handler *handler = our_handler_for(number);
    return handler && has_handler(number, handler);
}

void tl_disposition_give_back(int number)
{
    signal_handler *handler = our_handler_for(number);
    if (!handler)
        return;
    if (has_handler(number, handler))
        real_sigaction()(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    ours[number] = NULL;
}

bool tl_dispositions_are_hidden(void)
{
    return hidden;
}

#if !TL_ON_LINUX || !defined(__GLIBC__)

static action_setter *real_sigaction(void)
{
    return sigaction;
}

#else

action_setter __sigaction;
extern const char _DYNAMIC[] __attribute__((weak)); /* NULL in most static programs */

/* The next definition may be another tool's. A fully static program has no next one. */
static action_setter *real_sigaction(void)
{
    static action_setter *_Atomic next;
    if (!next) {
        TL_KEEP_ERRNO;
        action_setter *found = _DYNAMIC ? (action_setter *)dlsym(RTLD_NEXT, "sigaction") : NULL;
        if (!found && _DYNAMIC)
            dlerror();
        next = found ? found : __sigaction;
    }
    return next;
}

static bool is_blocked(int number)
{
    sigset_t blocked;
    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, number);
}

/* A host that restores the default while the signal is blocked is in its own handler, or in a child
 * that is about to exec. It means to get the default itself. */
static int hide_from_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    signal_handler *handler = our_handler_for(number);
    bool comes_back = handler && action && action->sa_handler == SIG_DFL && !is_blocked(number);
    int status =
        comes_back ? set_ours(number, handler, old) : real_sigaction()(number, action, old);
    if (status == 0 && old && old->sa_handler != SIG_DFL &&
        old->sa_handler == our_handler_for(number))
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return status;
}

/* libc's other calls reach the kernel without passing through sigaction's symbol, and a static
 * program cannot call on to them. So they are built on sigaction here, as POSIX describes them. */

static _Atomic bool interrupts_calls[HIGHEST_SIGNAL + 1]; /* as siginterrupt has set it */

static signal_handler *set_handler(int number, signal_handler *handler, unsigned flags, bool masked)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (masked && sigaddset(&action.sa_mask, number) != 0)
        return SIG_ERR;
    return hide_from_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

static signal_handler *hide_from_signal(int number, signal_handler *handler)
{
    bool interrupts = number > 0 && number <= HIGHEST_SIGNAL && interrupts_calls[number];
    return set_handler(number, handler, interrupts ? 0 : SA_RESTART, true);
}

static signal_handler *hide_from_sysv_signal(int number, signal_handler *handler)
{
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, false);
}

static signal_handler *hide_from_sigset(int number, signal_handler *handler)
{
    struct sigaction now;
    sigset_t only, before;
    sigemptyset(&only);
    if (sigaddset(&only, number) != 0)
        return SIG_ERR;
    signal_handler *old = SIG_ERR;
    if (handler != SIG_HOLD)
        old = set_handler(number, handler, 0, false);
    else if (hide_from_sigaction(number, NULL, &now) == 0)
        old = now.sa_handler;
    if (old == SIG_ERR ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &before))
        return SIG_ERR;
    return sigismember(&before, number) ? SIG_HOLD : old;
}

static int follow_siginterrupt(int number, int interrupts)
{
    struct sigaction action;
    if (hide_from_sigaction(number, NULL, &action) != 0 || number > HIGHEST_SIGNAL)
        return -1;
    interrupts_calls[number] = interrupts;
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return hide_from_sigaction(number, &action, NULL);
}

/* They are weak, so that a program or a sanitizer that has its own keeps it. */
#define STAND_IN(name, function)                                        \
    extern __typeof__(function) tl_libc_##name __asm__(#name) TL_SHARED \
        __attribute__((weak, alias(#function)))

STAND_IN(sigaction, hide_from_sigaction);
STAND_IN(signal, hide_from_signal);
STAND_IN(bsd_signal, hide_from_signal);
STAND_IN(ssignal, hide_from_signal);
STAND_IN(sysv_signal, hide_from_sysv_signal);
STAND_IN(__sysv_signal, hide_from_sysv_signal); /* what `signal` means in strict ISO C */
STAND_IN(sigset, hide_from_sigset);
STAND_IN(siginterrupt, follow_siginterrupt);

/* dlsym is not safe in a signal handler, so it is called before one can run. */
__attribute__((constructor(101))) static void find_definitions(void)
{
    real_sigaction();
    hidden = _DYNAMIC && (action_setter *)dlsym(RTLD_DEFAULT, "sigaction") == hide_from_sigaction;
}

#endif
