/* Turns a plan into a block of the cache. */
#ifndef TL_TRANSLATOR_EMIT_H
#define TL_TRANSLATOR_EMIT_H

#include "exact/translator/scan.h"

tl_block *tl_emit_block(const tl_plan *plan, bool for_indirect);

/* Makes an indirect branch go straight to the exit after this one, whenever its target is `pc`.
 * Returns false if it has a guess already, or cannot take this one. */
bool tl_emit_guess(tl_exit *exit, uint64_t pc);

/* The first block, where indirect branches end up when no block is theirs. */
void tl_emit_failed_lookup(void);

#endif
