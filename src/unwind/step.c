#include "unwind/unwind.h"
#include <sys/syscall.h>
#include <unistd.h>

/* A tl_readable is its first page's number, and then a count of pages. */
enum { PAGE_BITS = 12, COUNT_BITS = 16, MOST_PAGES = (1 << COUNT_BITS) - 1, WIDEST_GAP = 16 };

/* The kernel reads the mask before it finds the request invalid, so nothing changes. */
static bool can_read(uint64_t page)
{
    TL_KEEP_ERRNO;
    return page && syscall(SYS_rt_sigprocmask, -1, page << PAGE_BITS, NULL, 8) && errno != EFAULT;
}

TL_NOINLINE static bool widen(tl_readable *readable, uint64_t page)
{
    uint64_t low = *readable >> COUNT_BITS, high = low + (*readable & MOST_PAGES);
    if (page + WIDEST_GAP < low || page > high + WIDEST_GAP ||
        high - low + WIDEST_GAP >= MOST_PAGES)
        low = high = page; /* another stack, or the far side of a large frame */
    while (page < low && can_read(low - 1))
        low--;
    while (page >= high && can_read(high))
        high++;
    if (page < low || page >= high) { /* a guard page lies between */
        if (!can_read(page))
            return false;
        low = page;
        high = page + 1;
    }
    *readable = low << COUNT_BITS | (high - low);
    return true;
}

TL_INLINE bool is_readable(tl_readable *readable, uintptr_t address)
{
    uint64_t page = address >> PAGE_BITS;
    return address % sizeof address == 0 &&
           (page - (*readable >> COUNT_BITS) < (*readable & MOST_PAGES) || widen(readable, page));
}

__attribute__((no_sanitize("address", "thread"))) static inline bool
load(tl_readable *readable, uintptr_t address, uintptr_t *word)
{
    if (!is_readable(readable, address))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

static bool leave_handler(tl_registers *r, tl_readable *readable)
{
    uintptr_t context = r->sp + TL_SIGNAL_CONTEXT_AT;
    if (!is_readable(readable, context) || !is_readable(readable, context + 512))
        return false;
    *r = tl_registers_of((const ucontext_t *)context);
    return true;
}

bool tl_unwind_step(tl_registers *r, tl_rule rule, tl_readable *readable)
{
    uintptr_t frame = (rule.kind == TL_RULE_FROM_SP ? r->sp : r->fp) + (uintptr_t)rule.frame;
    uintptr_t pc = r->link, fp = r->fp;
    if (TL_UNLIKELY(rule.kind != TL_RULE_FROM_SP && rule.kind != TL_RULE_FROM_FP)) {
        if (rule.kind == TL_RULE_SIGNAL)
            return leave_handler(r, readable);
        if (rule.kind != TL_RULE_REALIGNED || !load(readable, frame, &frame) ||
            !load(readable, r->fp, &fp))
            return false;
    }
    if (frame < r->sp ||
        (rule.pc_slot && !load(readable, frame + (uintptr_t)rule.pc_slot * 8, &pc)) ||
        (rule.fp_slot && !load(readable, frame + (uintptr_t)rule.fp_slot * 8, &fp)))
        return false;
    *r = (tl_registers){.pc = pc & ((UINT64_C(1) << 48) - 1), .sp = frame, .fp = fp};
    return pc;
}
