/* Turns a plan into a block of the cache. */
#ifndef TL_TRANSLATOR_EMIT_H
#define TL_TRANSLATOR_EMIT_H

#include "translator/scan.h"

tl_code_block *tl_emit_block(const tl_block_plan *plan, bool for_indirect);

#endif
