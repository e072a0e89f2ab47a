#include "runtime/preload/sampler/signals.h"

#include "core/base/next.h"
#include "runtime/filter/filter.h"
#include "runtime/preload/sampler/clock.h"
#include "runtime/preload/sampler/stack.h"
#include "runtime/preload/sampler/system.h"
#include "runtime/process/own_stack.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static tl_tick_handler *on_tick;
static pid_t owner;

/* The action behind ours. A new one goes in the next place, so a handler never reads half of one.
 */
static tl_kernel_action behind[8];
static atomic_uint actions_made, action_in_use;

#ifdef __x86_64__
/* Unwinders know a signal's frame by these very bytes, if no function covers the byte before. */
void tl_return_from_signal(void);
__asm__(".pushsection .text\n.globl tl_return_from_signal\n.hidden tl_return_from_signal\n"
        "nop\ntl_return_from_signal:\nmovq $15, %rax\nsyscall\n.popsection\n");
#define RESTORER_FLAG 0x04000000
#define RESTORER tl_return_from_signal
#else
#define RESTORER_FLAG 0
#define RESTORER NULL
#endif

static bool set_action(const tl_kernel_action *action, tl_kernel_action *old)
{
    return tl_system_call(SYS_rt_sigaction, TL_TICK, (long)action, (long)old, sizeof(uint64_t)) ==
           0;
}

static void set_mask(int how, const void *set)
{
    tl_system_call(SYS_rt_sigprocmask, how, (long)set, 0, sizeof(uint64_t));
}

static void put_behind(const tl_kernel_action *action)
{
    unsigned place = ++actions_made % TL_COUNT(behind);
    behind[place] = *action;
    action_in_use = place;
}

typedef struct arrival {
    siginfo_t *info;
    ucontext_t *context;
    uint64_t periods;
} arrival;

static void call_behind(void *argument)
{
    const arrival *signal = argument;
    behind[action_in_use].handler(TL_TICK, signal->info, signal->context);
}

/* To cancel a thread, libc's handler unwinds it, and that takes more room than an alternate stack
 * of the program's may have. A stack that is borrowed for that is never returned. */
TL_NOINLINE static void pass_on(arrival *signal)
{
    const tl_kernel_action *action = &behind[action_in_use];
    if ((uintptr_t)action->handler == (uintptr_t)SIG_IGN)
        return;
    if ((uintptr_t)action->handler == (uintptr_t)SIG_DFL) {
        set_action(action, NULL);
        tl_system_call(SYS_kill, getpid(), TL_TICK, 0, 0);
        return;
    }
    uint64_t mask;
    __builtin_memcpy(&mask, &signal->context->uc_sigmask, sizeof mask);
    mask |= action->mask | TL_TICK_BIT;
    set_mask(SIG_SETMASK, &mask);
    if (!tl_stack_is_programs(&mask) || !tl_on_own_stack(TL_STACK_UNMASKED, call_behind, signal))
        call_behind(signal);
}

static void deliver(void *argument)
{
    arrival *signal = argument;
    tl_ticks_renew(signal->info);
    on_tick(signal->periods, signal->context);
}

/* This may be on an alternate stack of the program's, which has little room. */
static void handle(TL_UNUSED int number, siginfo_t *info, void *context)
{
    TL_KEEP_ERRNO;
    arrival signal = {info, context, tl_ticks_in(info)};
    if (signal.periods)
        tl_on_own_stack(TL_STACK_UNMASKED, deliver, &signal);
    else
        pass_on(&signal);
}

/* Every signal waits while we sample, so that no handler can jump out of ours. */
static bool put_in_front(void)
{
    tl_kernel_action found,
        ours = {handle, SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER_FLAG, RESTORER, UINT64_MAX};
    if (!set_action(NULL, &found))
        return false;
    if (found.handler == handle)
        return true;
    put_behind(&found);
    return set_action(&ours, NULL);
}

bool tl_signals_take(tl_tick_handler *handler)
{
    on_tick = handler;
    owner = put_in_front() ? getpid() : 0;
    return owner;
}

void tl_signals_follow_fork(void)
{
    owner = owner ? getpid() : 0;
}

void tl_signals_unblock(void)
{
    TL_KEEP_ERRNO;
    set_mask(SIG_UNBLOCK, &(uint64_t){TL_TICK_BIT});
}

bool tl_signals_share(const tl_kernel_action *action, tl_kernel_action *old)
{
    if (!owner || owner != getpid())
        return false;
    tl_kernel_action before = behind[action_in_use];
    if (action)
        put_behind(action);
    if (old)
        *old = before;
    return true;
}

/* If no handler can return, ticks must not reach one. Nor could libc's have returned. */
static void prepare_for_filter(void)
{
    tl_ticks_settle();
    if (tl_filter_allows(SYS_rt_sigreturn) || owner != getpid())
        return;
    owner = 0;
    tl_kernel_action ignore = {0};
    __builtin_memcpy(&ignore.handler, &(void (*)(int)){SIG_IGN}, sizeof ignore.handler);
    set_action(&ignore, NULL);
}

void tl_sampler_before_filter(void)
{
    tl_system_before_filter(prepare_for_filter);
}

/* glibc sets its handler at the first call of this. That handler disregards ticks. */
TL_SHARED int pthread_cancel(pthread_t thread) /* NOLINT(readability-inconsistent-*) */
{
    TL_KEEP_ERRNO;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state); /* as the thread may be this one */
    int code = TL_NEXT(pthread_cancel)(thread);
    if (owner)
        put_in_front();
    pthread_setcancelstate(state, NULL);
    return code;
}
