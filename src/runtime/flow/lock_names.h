/* Which entry of the journal a lock belongs to: its own if it is a global or a static, and else
 * that of the call site which takes it. */
#ifndef TL_RUNTIME_FLOW_LOCK_NAMES_H
#define TL_RUNTIME_FLOW_LOCK_NAMES_H

#include "core/run/flow.h"
#include "runtime/flow/lock.h"
#include "runtime/flow/lock_entries.h"
#include "runtime/journal/handover.h"
#include "runtime/span/state.h"

/* A key for all the locks in one page: the address of its last byte, which is no lock's. */
TL_INLINE const void *tl_lock_page(const void *lock)
{
    return (const void *)((uintptr_t)lock | (TL_SMALLEST_PAGE - 1));
}

/* One attempt on a lock, as it is being looked up. */
typedef struct tl_lock_search {
    const tl_handover *handover;
    const tl_attempt *attempt;
    bool is_static;      /* set by tl_lock_entry_find */
    tl_lock_entry *lock; /* the result, or NULL */
} tl_lock_search;

/* Looks for an entry that is known to be right. It takes little stack, and no lock. */
void tl_lock_entry_find(tl_lock_search *search);

/* After that has failed, checks the old entries or makes a new one. Run it on our own stack. Only
 * for an annotated lock does it open a file. */
void tl_lock_entry_make(tl_lock_search *search);

/* A library has been unloaded, so another may now have its addresses. */
void tl_lock_entries_doubt(void);

/* The lock's name, from the symbol tables if it has none yet. Run it on our own stack. */
const char *tl_lock_entry_name(tl_journal *journal, tl_lock_entry *lock);

/* Adds this process's locks to a report of its own. */
void tl_locks_collect(tl_arena *arena, tl_run_flow *flow);

#endif
