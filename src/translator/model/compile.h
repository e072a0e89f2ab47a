/* Compiles a block's replay code. */
#ifndef TL_TRANSLATOR_MODEL_COMPILE_H
#define TL_TRANSLATOR_MODEL_COMPILE_H

#include "translator/scan.h"

bool tl_compile_start(void);

/* Whether there is room for one more block. */
bool tl_compile_has_room(void);

/* Lays out the block's record, and sets its `replay` and `first_operation`. `twin` is an earlier
 * translation from the same address, or NULL. They then share their code and what the cores know.
 */
void tl_compile_block(tl_block_plan *plan, const tl_code_block *twin);

/* Sets tl_times_everything. */
void tl_compile_stop_sampling(void);

/* Gives this record warming code, or else stops sampling and returns false. */
bool tl_compile_warming(const uint8_t *record);

#endif
