/* How replay code goes on to the next record's. */
#ifndef TL_TRANSLATOR_MODEL_LINK_H
#define TL_TRANSLATOR_MODEL_LINK_H

#include "translator/model/core.h"

/* Writes the end of one way through a block, whose record has this size. */
void tl_link_next_record(uint32_t record_size);

/* Replay code calls this the first time that it gets there, with the next record's code. */
void tl_link_reached(tl_core *core, uint32_t jump_end, uint64_t next);

#endif
