#include "runtime/preload/sampler/stack.h"

#include "core/base/local.h"
#include "core/base/memory.h"
#include "runtime/preload/sampler/sampler.h"
#include "runtime/preload/sampler/system.h"
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

enum {
    /* A handler of the program's that asks for an alternate stack, and has none, runs here too. */
    OWN_SIZE = 128 << 10,
    HANDLER_SIZE = 1 << 10,
    LARGEST_USUAL_FRAME = 4 << 10, /* on x86-64, with AVX-512 */
    USUAL_FRAME = 5 << 10,
};

static TL_THREAD_LOCAL stack_t own, programs;

static int set_stack(const stack_t *stack, stack_t *old)
{
    return (int)tl_system_call(SYS_sigaltstack, (long)stack, (long)old, 0, 0);
}

/* On x86-64 the kernel's figure has room for AMX. A program that uses that must ask first, and the
 * kernel then checks its alternate stacks itself. */
static size_t least_size(void)
{
    size_t frame = getauxval(AT_MINSIGSTKSZ);
    frame = frame ? frame : USUAL_FRAME;
#ifdef __x86_64__
    frame = TL_MIN(frame, LARGEST_USUAL_FRAME);
#endif
    return frame + HANDLER_SIZE;
}

static bool is_too_small(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size < least_size();
}

static bool map_own(void)
{
    size_t guard = (size_t)getpagesize();
    char *low = tl_map(guard + OWN_SIZE);
    if (low) {
        mprotect(low, guard, PROT_NONE);
        own = (stack_t){.ss_sp = low + guard, .ss_size = OWN_SIZE};
    }
    return low;
}

tl_stack_room tl_stack_prepare(void)
{
    TL_KEEP_ERRNO;
    stack_t now;
    if (set_stack(NULL, &now) != 0)
        return TL_STACK_REFUSED;
    if (now.ss_flags & SS_DISABLE)
        return (own.ss_sp || map_own()) && set_stack(&own, NULL) == 0 ? TL_STACK_READY
                                                                      : TL_STACK_REFUSED;
    if (now.ss_sp != own.ss_sp)
        programs = now;
    return is_too_small(&now) ? TL_STACK_TOO_SMALL : TL_STACK_READY;
}

void tl_stack_release(void)
{
    TL_KEEP_ERRNO;
    stack_t now;
    size_t guard = (size_t)getpagesize();
    if (!own.ss_sp || set_stack(NULL, &now) != 0 ||
        (now.ss_sp == own.ss_sp && set_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;
    tl_unmap((char *)own.ss_sp - guard, guard + OWN_SIZE);
    own = (stack_t){0};
}

int tl_stack_share(const stack_t *stack, stack_t *old)
{
    bool is_sampled = own.ss_sp || programs.ss_sp;
    stack_t wanted = stack ? *stack : programs; /* `old` may be the same */
    if (stack && is_sampled && is_too_small(&wanted))
        tl_sampler_decline_thread();
    bool disables = stack && own.ss_sp && wanted.ss_flags == SS_DISABLE;
    int result = (int)tl_system_call_unchecked(SYS_sigaltstack, (long)(disables ? &own : stack),
                                               (long)old, 0, 0, 0, 0);
    if (result != 0)
        return result;
    programs = wanted;
    if (wanted.ss_flags & SS_DISABLE)
        programs = (stack_t){0};
    if (old && own.ss_sp && old->ss_sp == own.ss_sp)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return 0;
}

static bool holds(const stack_t *stack, const void *address)
{
    return (uintptr_t)address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

bool tl_stack_is_programs(const void *address)
{
    return holds(&programs, address);
}

bool tl_stack_is_alternate(const void *address)
{
    return holds(&programs, address) || holds(&own, address);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
TL_SHARED int sigaltstack(const stack_t *stack, stack_t *old)
{
    return tl_stack_share(stack, old);
}
