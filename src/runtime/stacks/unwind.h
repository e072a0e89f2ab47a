/* Walks this thread's stack by the .eh_frame tables, so frame pointers are not needed.
 *
 * It takes no lock, opens no descriptor and never allocates, which makes it safe inside malloc, in
 * a signal handler and after fork. Neither libunwind nor libgcc's unwinder is all of those. */
#ifndef TL_RUNTIME_STACKS_UNWIND_H
#define TL_RUNTIME_STACKS_UNWIND_H

#include "runtime/stacks/machine.h"
#include "runtime/stacks/object.h"

typedef enum tl_unwind_rule_kind {
    TL_RULE_UNKNOWN,
    TL_RULE_FROM_SP,
    TL_RULE_FROM_FP,
    TL_RULE_REALIGNED, /* the frame's address is stored at an offset from fp */
    TL_RULE_SIGNAL,
    TL_RULE_OUTERMOST,
} tl_unwind_rule_kind;

/* How to get from one instruction to its caller. It fits a word, so a cache needs no lock. */
typedef struct tl_unwind_rule {
    int64_t frame : 26;   /* the offset that gives the caller's sp */
    int64_t pc_slot : 23; /* in words from there; 0 if it is still in its register */
    int64_t fp_slot : 11; /* in words from pc_slot; likewise */
    uint64_t kind : 4;
} tl_unwind_rule;

/* Working space for finding a rule, which would otherwise be a third of all the stack that we may
 * take from the host. */
typedef struct tl_unwind_space {
    uint64_t private_[40];
} tl_unwind_space;

tl_unwind_rule tl_unwind_rule_find(const tl_object *object, uintptr_t pc, tl_unwind_space *space);

/* Pages of the stack that are known to be readable, so that a wrong table cannot cause a crash.
 * Keep one for each thread, starting from 0. */
typedef uint64_t tl_readable;

#endif
