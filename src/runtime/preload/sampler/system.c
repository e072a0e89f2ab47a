/* The hook on `syscall`, by which sandboxes and launchers do what libc's functions would not. */
#include "runtime/preload/sampler/system.h"

#include "core/base/local.h"
#include "core/base/next.h"
#include "runtime/filter/filter.h"
#include "runtime/preload/sampler/sampler.h"
#include "runtime/preload/sampler/signals.h"
#include "runtime/preload/sampler/stack.h"
#include <sys/syscall.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names for this library's code */
extern const char __ehdr_start[] __attribute__((visibility("hidden"))),
    __etext[] __attribute__((visibility("hidden")));

long tl_system_call_unchecked(long number, long a, long b, long c, long d, long e, long f)
{
    static long (*_Atomic next)(long, long, long, long, long, long, long);
    if (!next)
        next = (__typeof__(*next) *)dlsym(RTLD_NEXT, "syscall");
    return next(number, a, b, c, d, e, f);
}

static TL_THREAD_LOCAL bool is_before_filter;

void tl_system_before_filter(void (*function)(void))
{
    is_before_filter = true;
    function();
    is_before_filter = false;
}

static bool is_allowed(long number)
{
    return is_before_filter || tl_filter_allows(number);
}

static long refuse(void)
{
    errno = EPERM;
    return -1;
}

long tl_system_call(long number, long a, long b, long c, long d)
{
    return is_allowed(number) ? tl_system_call_unchecked(number, a, b, c, d, 0, 0) : refuse();
}

TL_NOINLINE static long fork_raw(long number, long a, long b, long c, long d, long e)
{
    long child = tl_system_call_unchecked(number, a, b, c, d, e, 0);
    if (!child)
        tl_sampler_follow_fork();
    return child;
}

static bool is_fork(long number, long flags, long stack)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    return number == SYS_clone && !stack && tl_clone_is_fork((unsigned long)flags);
}

/* Ticks would pile up behind the mask, and then cut short the first call that let them in. */
TL_NOINLINE static long mask_raw(long how, const uint64_t *set, long old)
{
    uint64_t others = *set & ~TL_TICK_BIT;
    return tl_system_call_unchecked(SYS_rt_sigprocmask, how, (long)&others, old, sizeof others, 0,
                                    0);
}

/* Some libraries pass a bad address on purpose, to learn from the kernel whether it can be read.
 * They give it a bad `how` too, so that the mask is left alone. */
static bool blocks(long how, long set, long size)
{
    return (how == SIG_BLOCK || how == SIG_SETMASK) && set && size == sizeof(uint64_t);
}

TL_SHARED long tl_sampler_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    const char *caller = __builtin_return_address(0);
    if (caller >= __ehdr_start && caller < __etext && !is_allowed(number))
        return refuse();
    if (number == SYS_rt_sigaction && (int)a == TL_TICK && d == sizeof(uint64_t) &&
        tl_signals_share((const tl_kernel_action *)b, (tl_kernel_action *)c))
        return 0;
    if (number == SYS_rt_sigprocmask && blocks((int)a, b, d))
        return mask_raw(a, (const uint64_t *)b, c);
    if (number == SYS_sigaltstack)
        return tl_stack_share((const stack_t *)a, (stack_t *)b);
    if (is_fork(number, a, b))
        return fork_raw(number, a, b, c, d, e);
    return tl_system_call_unchecked(number, a, b, c, d, e, f);
}

extern __typeof__(tl_sampler_syscall) tl_libc_syscall __asm__("syscall") TL_SHARED
    __attribute__((weak, alias("tl_sampler_syscall")));
