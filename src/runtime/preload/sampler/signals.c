#include "runtime/preload/sampler/signals.h"

#include "core/base/compiler.h"
#include "core/base/local.h"
#include "core/base/next.h"
#include "runtime/filter/filter.h"
#include "runtime/preload/sampler/clock.h"
#include "runtime/process/own_stack.h"
#include "runtime/process/signal_calls.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static tl_tick_handler *on_tick;
static pid_t owner; /* a vfork child shares our memory, but has its own actions */

/* The program's action. A new one goes in the next place, so a handler never reads half of one. */
static struct sigaction actions[8];
static atomic_uint actions_made, action_in_use;

static TL_THREAD_LOCAL bool seems_blocked;

static int real_action(int number, const struct sigaction *action, struct sigaction *old)
{
    return TL_NEXT(sigaction)(number, action, old);
}

static int real_mask(int how, const sigset_t *set, sigset_t *old)
{
    return TL_NEXT(pthread_sigmask)(how, set, old);
}

static bool mask_tick(int how)
{
    sigset_t tick, old;
    sigemptyset(&tick);
    sigaddset(&tick, TL_TICK);
    return tl_filter_allows(SYS_rt_sigprocmask) && real_mask(how, &tick, &old) == 0 &&
           sigismember(&old, TL_TICK);
}

static void set_action(const struct sigaction *action);

TL_NOINLINE static void pass_on(siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = actions[action_in_use];
    /* Block it in earnest, and send it again. If it was so blocked already, then a call such as
     * sigsuspend has let it in on purpose. */
    if (seems_blocked && !sigismember(&context->uc_sigmask, TL_TICK)) {
        sigaddset(&context->uc_sigmask, TL_TICK);
        if (info->si_code == SI_TKILL)
            raise(TL_TICK);
        else
            kill(getpid(), TL_TICK);
        return;
    }
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        set_action(&(struct sigaction){.sa_handler = SIG_DFL});
    sigset_t mask;
    sigorset(&mask, &context->uc_sigmask, &action.sa_mask);
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&mask, TL_TICK);
    real_mask(SIG_SETMASK, &mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(TL_TICK, info, context);
    else
        action.sa_handler(TL_TICK);
}

typedef struct tick {
    uint64_t periods;
    const ucontext_t *context;
} tick;

static void deliver(void *argument)
{
    const tick *taken = argument;
    on_tick(taken->periods, taken->context);
}

/* The thread's own stack may be nearly full. The program's handler does run on it, as it would. */
static void handle(TL_UNUSED int number, siginfo_t *info, void *context)
{
    TL_KEEP_ERRNO;
    tick taken = {tl_ticks_in(info), context};
    if (taken.periods)
        tl_on_own_stack(TL_STACK_UNMASKED, deliver, &taken);
    else
        pass_on(info, context);
}

/* Every signal waits while we sample, so that no handler can jump out of ours. */
static void set_action(const struct sigaction *action)
{
    unsigned place = ++actions_made % TL_COUNT(actions);
    actions[place] = *action;
    action_in_use = place;
    bool handled = action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
    int flags = handled ? action->sa_flags & (SA_RESTART | SA_ONSTACK) : SA_RESTART;
    struct sigaction ours = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | flags};
    sigfillset(&ours.sa_mask);
    real_action(TL_TICK, &ours, NULL);
}

static void note_owner(void)
{
    owner = getpid();
}

static bool is_shared(int number)
{
    return number == TL_TICK && owner == getpid();
}

void tl_signals_take(tl_tick_handler *handler)
{
    struct sigaction inherited;
    real_mask(SIG_BLOCK, NULL, NULL); /* so that it is found now, rather than in some handler */
    real_action(TL_TICK, NULL, &inherited);
    on_tick = handler;
    set_action(&inherited);
    note_owner();
    pthread_atfork(NULL, NULL, note_owner);
}

/* If no handler can return, the program's own action takes the place of ours. */
void tl_sampler_before_filter(void)
{
    tl_ticks_settle();
    if (tl_filter_allows(SYS_rt_sigreturn) || !is_shared(TL_TICK))
        return;
    owner = 0;
    real_action(TL_TICK, &actions[action_in_use], NULL);
}

void tl_signals_join(void)
{
    bool blocked = mask_tick(SIG_BLOCK);
    seems_blocked |= blocked;
    mask_tick(SIG_UNBLOCK);
}

void tl_signals_leave(void)
{
    if (seems_blocked)
        mask_tick(SIG_BLOCK);
}

static int stand_in_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!is_shared(number))
        return real_action(number, action, old);
    struct sigaction before = actions[action_in_use];
    if (action)
        set_action(action);
    if (old)
        *old = before;
    return 0;
}

STAND_IN(__sigaction, stand_in_sigaction); /* NOLINT(bugprone-reserved-identifier) */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

TL_SHARED int sigignore(int number)
{
    return stand_in_sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

TL_SHARED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    if (!on_tick || (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
        return real_mask(how, set, old);
    bool seemed = seems_blocked;
    sigset_t wanted;
    if (set) {
        wanted = *set;
        if (how == SIG_SETMASK || sigismember(set, TL_TICK))
            seems_blocked = how != SIG_UNBLOCK && sigismember(set, TL_TICK);
        if (how != SIG_UNBLOCK)
            sigdelset(&wanted, TL_TICK);
    }
    int code = real_mask(how, set ? &wanted : NULL, old);
    if (!code && old && seemed)
        sigaddset(old, TL_TICK);
    return code;
}

TL_SHARED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int code = pthread_sigmask(how, set, old);
    if (code)
        errno = code;
    return code ? -1 : 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
