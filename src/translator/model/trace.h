/* What translated code adds to a block, so that the block can be replayed later.
 *
 * A record starts with the address of the block's replay code, and whether its branch was taken.
 * The registers that its addresses are made from follow, each saved once for as long as it keeps
 * its value. The thread's cursor moves only when the record is complete. None of this touches a
 * live flag.
 *
 * From one block to the next the cursor stays in r11, which programs use least, and the program's
 * own r11 stays in memory. A block that needs r11 moves the cursor to a register that it leaves
 * free. */
#ifndef TL_TRANSLATOR_MODEL_TRACE_H
#define TL_TRANSLATOR_MODEL_TRACE_H

#include "translator/scan.h"

enum {
    TL_RECORD_TAKEN = 4, /* the offset of that byte */
    TL_RECORD_HEADER = 8,
    TL_ACCOUNT_RECORD_SIZE = 16,
    TL_TRACE_SIZE = 1 << 17,      /* it is replayed once it is this long */
    TL_TRACE_ALIGNMENT = 1 << 24, /* so that the cursor's third byte tells how long it is */
    /* Only some blocks check. This is more than can be written between two that do. */
    TL_TRACE_ROOM = 1 << 20
};

/* Whether r11 holds the cursor between this thread's blocks. It never does at a system call. */
static inline bool tl_trace_displaces(const tl_thread *thread)
{
    return thread->core && !tl_thread_is_quiet(thread);
}

/* Returns the value for r11 with which to go on at `code`, given the program's own. `code` is the
 * start of a block, or else outside the cache. */
uint64_t tl_trace_enter(tl_thread *thread, uint64_t code, uint64_t r11);

/* Whether a block that uses these general registers leaves one over for the trace. */
bool tl_trace_has_register(unsigned used);

/* Settles what the block's record holds, and where. */
void tl_trace_lay_out(tl_block_plan *plan);

/* These write into the current block, and do nothing unless it has replay code. */
void tl_trace_open(const tl_block_plan *plan);
void tl_trace_before(const tl_block_plan *plan, size_t instruction);
void tl_trace_after(const tl_block_plan *plan, size_t instruction);

/* Ends the record of an indirect jump or call, whose target is in rcx. */
void tl_trace_target(void);

/* Adds a record for the result of a system call, and takes r11 for the cursor again. */
void tl_trace_result(void);

/* Adds a record, between those of blocks, from which on the costs go to the account whose address
 * is in rcx. */
void tl_trace_put_account(void);

#endif
