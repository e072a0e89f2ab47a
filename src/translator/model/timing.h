/* Replay code for the instructions of a block. It works out when each one's result is ready: after
 * its operands, its loads and the front end, and then its latency. */
#ifndef TL_TRANSLATOR_MODEL_TIMING_H
#define TL_TRANSLATOR_MODEL_TIMING_H

#include "translator/model/assemble.h"
#include "translator/model/core.h"
#include "translator/scan.h"

#define TL_CORE_FIELD(name) ((int64_t)offsetof(tl_core, name))

void tl_time_instructions(const tl_block_plan *plan);

/* Makes the moment in an xmm register no earlier than another, or later by some ticks. */
void tl_time_after(unsigned xmm, tl_operand other);
void tl_time_delay(unsigned xmm, uint32_t ticks);

/* Code for rare cases lies apart from the rest. Between these two calls, instructions go there, to
 * be run when `condition` holds. The program then goes on after the place where they began. */
extern uint8_t *tl_rare_assembly;
void tl_rare_begin(unsigned condition);
void tl_rare_end(void);

/* Calls one of replay.h's crossings. */
void tl_time_call(const char *crossing, uint32_t operation);

#endif
