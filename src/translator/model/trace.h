/* What translated code adds to a block, so that the block can be replayed later.
 *
 * A record starts with the address of the block's replay code, and whether its branch was taken.
 * The registers that its addresses are made from follow, each saved once for as long as it keeps
 * its value. The block writes through a register that it does not use itself, and moves the
 * thread's cursor only when the record is complete. None of this touches a live flag. */
#ifndef TL_TRANSLATOR_MODEL_TRACE_H
#define TL_TRANSLATOR_MODEL_TRACE_H

#include "translator/scan.h"

enum {
    TL_RECORD_TAKEN = 4, /* the offset of that byte */
    TL_RECORD_HEADER = 8,
    /* The trace starts at an address whose third byte is 0, and is full once that byte is not. */
    TL_TRACE_ALIGNMENT = 1 << 24,
    /* Only some blocks check. This is more than can be written between two that do. */
    TL_TRACE_ROOM = 1 << 20
};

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

/* Adds a record for the result of a system call, which has left rcx free. */
void tl_trace_result(void);

#endif
