/* From a thread's registers to the journal's entry for its stack. It takes no lock and never calls
 * malloc, so it is safe inside malloc and in a signal handler. */
#ifndef TL_RUNTIME_STACKS_CAPTURE_H
#define TL_RUNTIME_STACKS_CAPTURE_H

#include "runtime/journal/journal.h"

enum { TL_LONGEST_WALK = 1 << 14, TL_FRAME_BUCKETS = 256 };

/* Working space for one walk. It is too large for the host's stack, and need not be cleared. */
typedef struct tl_walk {
    tl_placed_module passing; /* the latest module that the journal does not keep */
    tl_unwind_space unwinding;
    unsigned depth;
    bool truncated, recursive;
    /* The frames so far are chained by hash, to find where a repeat could have begun. Positions in
     * `latest` and `earlier` count from 1. */
    uint16_t latest[TL_FRAME_BUCKETS], earlier[TL_DEEPEST_STACK], bucket[TL_DEEPEST_STACK];
    uint64_t frames[TL_DEEPEST_STACK];
} tl_walk;

typedef struct tl_capture {
    tl_registers registers;
    tl_readable *readable;
    tl_walk *walk;
    uintptr_t own_start, own_end; /* this code, and what it called, is left off the top */
    uint32_t span, pool;
    unsigned steps_left; /* how many frames may be visited, at least 16; the walk counts it down */
} tl_capture;

/* Walks the stack and returns its entry, or NULL if there is no room. A run of calls that at once
 * repeats itself, as recursion does, is kept once. No other frame is dropped. */
tl_stack_entry *tl_journal_capture(tl_journal *journal, tl_capture *capture);

#endif
