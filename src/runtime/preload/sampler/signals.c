#include "runtime/preload/sampler/signals.h"

#include "core/base/compiler.h"
#include "core/base/local.h"
#include "core/base/next.h"
#include "runtime/filter/filter.h"
#include "runtime/preload/sampler/clock.h"
#include "runtime/process/own_stack.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static tl_tick_handler *on_tick;
static pid_t owner; /* a vfork child shares our memory, but has its own actions */

/* The program's action. A new one goes in the next place, so a handler never reads half of one. */
static struct sigaction actions[8];
static atomic_uint actions_made, action_in_use;

static atomic_bool interrupts_calls; /* as siginterrupt last asked, which `signal` obeys */

static TL_THREAD_LOCAL bool seems_blocked;

static int real_action(int number, const struct sigaction *action, struct sigaction *old)
{
    return TL_NEXT(sigaction)(number, action, old);
}

static int real_mask(int how, const sigset_t *set, sigset_t *old)
{
    return TL_NEXT(pthread_sigmask)(how, set, old);
}

static sighandler_t real_signal(int number, sighandler_t handler)
{
    return TL_NEXT(signal)(number, handler);
}

static sighandler_t real_sysv_signal(int number, sighandler_t handler)
{
#ifdef __GLIBC__
    return TL_NEXT(__sysv_signal)(number, handler);
#else
    return real_signal(number, handler); /* only glibc has it, so nothing else calls it */
#endif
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
    real_signal(0, SIG_DFL); /* refused, but found now rather than in some handler */
    real_sysv_signal(0, SIG_DFL);
    real_mask(SIG_BLOCK, NULL, NULL);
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

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

TL_SHARED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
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

/* libc builds the functions from here to siginterrupt on its own sigaction, past our hook. */

static sighandler_t set_handler(sighandler_t handler, unsigned flags, bool masks_itself)
{
    sighandler_t before = actions[action_in_use].sa_handler;
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    if (masks_itself)
        sigaddset(&action.sa_mask, TL_TICK);
    set_action(&action);
    return before;
}

static sighandler_t set_bsd_handler(int number, sighandler_t handler)
{
    return is_shared(number) && handler != SIG_ERR
               ? set_handler(handler, interrupts_calls ? 0 : SA_RESTART, true)
               : real_signal(number, handler);
}

static sighandler_t set_sysv_handler(int number, sighandler_t handler)
{
    return is_shared(number) && handler != SIG_ERR
               ? set_handler(handler, SA_RESETHAND | SA_NODEFER, false)
               : real_sysv_signal(number, handler);
}

/* Not every libc declares all of these. `signal` becomes __sysv_signal in strict ISO C. */
/* NOLINTBEGIN(bugprone-reserved-identifier,readability-redundant-declaration) */
#define DEFINE_SIGNAL(name, setter)                               \
    sighandler_t name(int number, sighandler_t handler);          \
    TL_SHARED sighandler_t name(int number, sighandler_t handler) \
    {                                                             \
        return setter(number, handler);                           \
    }
DEFINE_SIGNAL(signal, set_bsd_handler)
DEFINE_SIGNAL(bsd_signal, set_bsd_handler)
DEFINE_SIGNAL(ssignal, set_bsd_handler)
DEFINE_SIGNAL(sysv_signal, set_sysv_handler)
DEFINE_SIGNAL(__sysv_signal, set_sysv_handler)

TL_SHARED int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

int __sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return sigaction(number, action, old);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-redundant-declaration) */

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

TL_SHARED sighandler_t sigset(int number, sighandler_t handler)
{
    if (!is_shared(number) || handler == SIG_ERR)
        return TL_NEXT(sigset)(number, handler);
    bool holds = handler == SIG_HOLD;
    sighandler_t before =
        holds ? actions[action_in_use].sa_handler : set_handler(handler, 0, false);
    sigset_t only_tick, old;
    sigemptyset(&only_tick);
    sigaddset(&only_tick, TL_TICK);
    pthread_sigmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &only_tick, &old);
    return sigismember(&old, TL_TICK) ? SIG_HOLD : before;
}

TL_SHARED int sigignore(int number)
{
    return sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

TL_SHARED int siginterrupt(int number, int interrupts)
{
    if (!is_shared(number))
        return TL_NEXT(siginterrupt)(number, interrupts);
    struct sigaction action = actions[action_in_use];
    interrupts_calls = interrupts;
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    set_action(&action);
    return 0;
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
