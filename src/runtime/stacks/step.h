/* One step of a walk. It is inline so that the registers stay in registers. */
#ifndef TL_RUNTIME_STACKS_STEP_H
#define TL_RUNTIME_STACKS_STEP_H

#include "runtime/stacks/unwind.h"

/* A tl_readable is its first page's number, and then a count of pages. */
enum { TL_PAGE_BITS = 12, TL_COUNT_BITS = 16, TL_MOST_PAGES = (1 << TL_COUNT_BITS) - 1 };

/* A signal's context has the registers in its first bytes. A return address may have a signature
 * above its low bits. */
enum { TL_SAVED_REGISTERS_SIZE = 512, TL_CODE_ADDRESS_BITS = 48 };

/* Asks the kernel whether a page can be read, and if so takes it in. */
bool tl_readable_widen(tl_readable *readable, uint64_t page);

TL_INLINE bool tl_is_readable(tl_readable *readable, uintptr_t address)
{
    uint64_t page = address >> TL_PAGE_BITS;
    if (TL_UNLIKELY(address % sizeof address))
        return false;
    if (TL_LIKELY(page - (*readable >> TL_COUNT_BITS) < (*readable & TL_MOST_PAGES)))
        return true;
    tl_readable wider = *readable; /* a copy, so that the caller's can stay in a register */
    bool can_read = tl_readable_widen(&wider, page);
    *readable = wider;
    return can_read;
}

__attribute__((no_sanitize("address", "thread"))) static inline bool
tl_stack_load(tl_readable *readable, uintptr_t address, uintptr_t *word)
{
    if (!tl_is_readable(readable, address))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

static inline bool tl_leave_handler(tl_registers *r, tl_readable *readable)
{
    uintptr_t context = r->sp + TL_SIGNAL_CONTEXT_AT;
    if (!tl_is_readable(readable, context) ||
        !tl_is_readable(readable, context + TL_SAVED_REGISTERS_SIZE))
        return false;
    *r = tl_registers_of((const ucontext_t *)context);
    return true;
}

/* Moves to the caller. False at the end of the stack, or where it cannot be followed. */
TL_INLINE bool tl_unwind_step(tl_registers *r, tl_unwind_rule rule, tl_readable *readable)
{
    uintptr_t frame = (rule.kind == TL_RULE_FROM_SP ? r->sp : r->fp) + (uintptr_t)rule.frame;
    uintptr_t pc = r->link, fp = r->fp;
    if (TL_UNLIKELY(rule.kind != TL_RULE_FROM_SP && rule.kind != TL_RULE_FROM_FP)) {
        if (rule.kind == TL_RULE_SIGNAL)
            return tl_leave_handler(r, readable);
        if (rule.kind != TL_RULE_REALIGNED || !tl_stack_load(readable, frame, &frame) ||
            !tl_stack_load(readable, r->fp, &fp))
            return false;
    }
    uintptr_t pc_at = frame + (uintptr_t)rule.pc_slot * 8;
    if (frame < r->sp || (rule.pc_slot && !tl_stack_load(readable, pc_at, &pc)) ||
        (rule.fp_slot && !tl_stack_load(readable, pc_at + (uintptr_t)rule.fp_slot * 8, &fp)))
        return false;
    *r = (tl_registers){
        .pc = pc & ((UINT64_C(1) << TL_CODE_ADDRESS_BITS) - 1), .sp = frame, .fp = fp};
    return pc;
}

#endif
