/* The block being written, and the program's state at the cursor. Each change to that state is
 * marked, so that recover.c can undo whatever the added code was in the midst of. */
#ifndef TL_TRANSLATOR_WRITER_H
#define TL_TRANSLATOR_WRITER_H

#include "translator/decode.h"
#include "translator/encode.h"

extern tl_code_block *tl_current;
extern tl_mark tl_state;

void tl_begin_block(tl_code_block model);

void tl_mark_state(void);
void tl_mark_set(unsigned flags);
void tl_mark_clear(unsigned flags);
void tl_mark_done(const tl_instruction *in, uint64_t next);

/* One register at a time. */
void tl_borrow(unsigned reg);
void tl_give_back(void);

void tl_put_exit(tl_exit_kind kind, uint64_t pc);

/* The count needs rcx borrowed, or else the flags dead. */
bool tl_needs_counting(void);
void tl_put_count(void);

#endif
