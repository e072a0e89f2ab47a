/* Returns, and jumps and calls through a register or memory.
 *
 * Each compares its target with a guess. Failing that, it jumps through a table to a block that
 * checks whether it is the target, and passes on to another if not. None of this touches a flag. */
#ifndef TL_TRANSLATOR_INDIRECT_H
#define TL_TRANSLATOR_INDIRECT_H

#include "translator/cache.h"
#include "translator/decode.h"

void tl_put_indirect(const tl_instruction *in);

/* The start of a block that is to be in the table. */
void tl_put_target_check(void);

/* Makes an indirect branch go straight to the exit after this one, whenever its target is `pc`.
 * Returns false if it has a guess already, or cannot take this one. */
bool tl_emit_guess(tl_exit *exit, uint64_t pc);

/* The first block, where indirect branches end up when no block is theirs. */
void tl_emit_failed_lookup(void);

#endif
