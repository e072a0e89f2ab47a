/* A static program that sets a signal's action links this file, so it needs no other part of the
 * runtime. */
#include "runtime/process/dispositions.h"

#include "core/base/platform.h"
#include "runtime/process/lock.h"
#include <dlfcn.h>

typedef int action_setter(int, const struct sigaction *, struct sigaction *);

static tl_signal_handler *_Atomic ours[TL_HIGHEST_SIGNAL + 1];
static _Atomic bool hidden;

static action_setter *real_sigaction(void);

static int set_ours(int number, tl_signal_handler *handler, struct sigaction *old)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    tl_signals_fill_blockable(&action.sa_mask);
    return real_sigaction()(number, &action, old);
}

static bool has_handler(int number, tl_signal_handler *handler)
{
    struct sigaction now;
    return real_sigaction()(number, NULL, &now) == 0 && now.sa_handler == handler;
}

bool tl_disposition_take(int number, tl_signal_handler *handler)
{
    struct sigaction old;
    if (number > TL_HIGHEST_SIGNAL || !has_handler(number, SIG_DFL))
        return tl_disposition_is_ours(number);
    ours[number] = handler;
    if (set_ours(number, handler, &old) != 0)
        return false;
    if (old.sa_handler != SIG_DFL) /* another thread has just set its own */
        real_sigaction()(number, &old, NULL);
    return old.sa_handler == SIG_DFL;
}

static tl_signal_handler *our_handler_for(int number)
{
    return number > 0 && number <= TL_HIGHEST_SIGNAL ? ours[number] : NULL;
}

bool tl_disposition_is_ours(int number)
{
    tl_signal_handler *handler = our_handler_for(number);
    return handler && has_handler(number, handler);
}

void tl_disposition_give_back(int number)
{
    tl_signal_handler *handler = our_handler_for(number);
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

#include "runtime/process/signal_calls.h"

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
static int stand_in_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    tl_signal_handler *handler = our_handler_for(number);
    bool comes_back = handler && action && action->sa_handler == SIG_DFL && !is_blocked(number);
    int status =
        comes_back ? set_ours(number, handler, old) : real_sigaction()(number, action, old);
    if (status == 0 && old && old->sa_handler != SIG_DFL &&
        old->sa_handler == our_handler_for(number))
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return status;
}

/* dlsym is not safe in a signal handler, so it is called before one can run. */
__attribute__((constructor(101))) static void find_definitions(void)
{
    real_sigaction();
    hidden = _DYNAMIC && (action_setter *)dlsym(RTLD_DEFAULT, "sigaction") == stand_in_sigaction;
}

#endif
