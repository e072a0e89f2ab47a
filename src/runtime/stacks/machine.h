/* What unwinding needs to know of the processor. */
#ifndef TL_RUNTIME_STACKS_MACHINE_H
#define TL_RUNTIME_STACKS_MACHINE_H

#include "core/base/compiler.h"
#include "core/base/platform.h"
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct tl_registers {
    uintptr_t pc, sp, fp;
    uintptr_t link;   /* the link register, where there is one and it is known */
    bool interrupted; /* pc is the next instruction to run, rather than a return address */
} tl_registers;

#if TL_ON_LINUX && defined(__x86_64__)

enum { TL_CAN_UNWIND = 1, TL_DWARF_FP = 6, TL_DWARF_SP = 7, TL_SIGNAL_CONTEXT_AT = 0 };

TL_INLINE tl_registers tl_registers_here(void)
{
    tl_registers r = {.interrupted = true};
    __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
                     : "=a"(r.pc), "=d"(r.sp), "=c"(r.fp));
    return r;
}

static inline tl_registers tl_registers_of(const ucontext_t *context)
{
    const greg_t *r = context->uc_mcontext.gregs;
    return (tl_registers){(uintptr_t)r[REG_RIP], (uintptr_t)r[REG_RSP], (uintptr_t)r[REG_RBP], 0,
                          true};
}

#elif TL_ON_LINUX && defined(__aarch64__)

enum { TL_CAN_UNWIND = 1, TL_DWARF_FP = 29, TL_DWARF_SP = 31, TL_SIGNAL_CONTEXT_AT = 128 };

TL_INLINE tl_registers tl_registers_here(void)
{
    tl_registers r = {.interrupted = true};
    __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ." : "=r"(r.pc), "=r"(r.sp), "=r"(r.fp));
    return r;
}

static inline tl_registers tl_registers_of(const ucontext_t *context)
{
    const mcontext_t *r = &context->uc_mcontext;
    return (tl_registers){r->pc, r->sp, r->regs[29], r->regs[30], true};
}

#else

enum { TL_CAN_UNWIND = 0, TL_DWARF_FP = 0, TL_DWARF_SP = 1, TL_SIGNAL_CONTEXT_AT = 0 };

TL_INLINE tl_registers tl_registers_here(void)
{
    return (tl_registers){0};
}

static inline tl_registers tl_registers_of(TL_UNUSED const ucontext_t *context)
{
    return (tl_registers){0};
}

#endif
#endif
