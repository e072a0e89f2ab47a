/* Replay code for the instructions of a block. It works out when each one's result is ready: after
 * its operands, its loads and the front end, and then its latency. */
#ifndef TL_TRANSLATOR_MODEL_TIMING_H
#define TL_TRANSLATOR_MODEL_TIMING_H

#include "translator/model/block.h"

void tl_time_instructions(const tl_block_plan *plan, uint32_t block);

/* Makes the moment in an xmm register no earlier than another, or later by some ticks. */
void tl_time_after(unsigned xmm, tl_operand other);
void tl_time_delay(unsigned xmm, uint32_t ticks);

#endif
