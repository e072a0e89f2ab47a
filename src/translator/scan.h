/* Reads the program's code, to settle what a block will hold. */
#ifndef TL_TRANSLATOR_SCAN_H
#define TL_TRANSLATOR_SCAN_H

#include "translator/cache.h"
#include "translator/decode.h"

typedef struct {
    tl_code_block block;
    tl_instruction instructions[TL_BLOCK_INSTRUCTIONS];
    tl_operation operations[TL_BLOCK_INSTRUCTIONS]; /* only if the block is simulated */
    uint64_t next;       /* where it leads, if its last instruction doesn't say */
    uint64_t last_place; /* of the instruction that leads there, as the ledger names it */
    const tl_instruction *stub_from; /* the call or jump to a PLT stub that it ends with, or NULL */
    tl_exit_kind exit;               /* how it leaves for there */
    bool is_volatile;                /* it must check its code each time it runs */
} tl_block_plan;

/* Returns false if `pc` is not code, or holds something that makes counting be refused. */
bool tl_scan(uint64_t pc, bool is_quiet, tl_block_plan *plan);

/* False if the block must keep to one function, and `pc` is in another. */
bool tl_scan_may_stay(const tl_block_plan *plan, uint64_t pc);

#endif
