/* Replay code for the gaps between timed intervals (sampling.h). It keeps the caches warm, and adds
 * each block's estimated cost.
 *
 * Most blocks never run in a gap, so a block is only described when its timed code is compiled. Its
 * warming code is compiled when a gap first reaches it. */
#ifndef TL_TRANSLATOR_MODEL_WARMING_H
#define TL_TRANSLATOR_MODEL_WARMING_H

#include "translator/model/block.h"

/* These note, in order, what the timed code of the block being compiled does to the caches. */
void tl_warming_note_look_up(const tl_access *access, uint32_t operation);
void tl_warming_note_call(const char *trampoline, uint32_t operation, uint16_t saves_at,
                          uint32_t form);

/* Writes what was noted among the rare code, and returns its address, or 0 if there will be no
 * gaps. */
uint32_t tl_warming_describe(const tl_block_summary *summary);

/* Compiles the code for this record, and for those after it that have none. Returns false if it
 * cannot. The caller holds the assembler's lock. */
bool tl_warming_compile(const uint8_t *record);

#endif
