/* The block being written, and the program's state at the cursor. Each change to that state is
 * marked, so that recover.c can undo whatever the added code was in the midst of. */
#ifndef TL_TRANSLATOR_WRITER_H
#define TL_TRANSLATOR_WRITER_H

#include "translator/assemble.h"
#include "translator/cache.h"
#include "translator/decode.h"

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

/* The offset of a field of the running thread, and the field at an offset. */
#define TL_FIELD(name) ((uint32_t)offsetof(tl_thread, name))
tl_operand tl_in_thread(uint32_t field);

/* None of the rest changes a live flag. */
void tl_put_load(unsigned reg, uint32_t field);
void tl_put_store(unsigned reg, uint32_t field);
void tl_put_push(uint64_t value);
void tl_put_add_to_ecx(uint64_t amount);

/* These return a jump that leads nowhere yet, and that tl_patch can change while it runs. */
uint32_t tl_put_jump(unsigned condition);
uint32_t tl_put_jump_unless_rcx_zero(void);

/* The first makes a jump an exit, and the second adds the jump too. */
tl_exit *tl_add_exit(uint32_t jump, tl_exit_kind kind, uint64_t pc);
void tl_put_exit(tl_exit_kind kind, uint64_t pc);

/* The count needs rcx borrowed, or else the flags dead. */
bool tl_needs_counting(void);
void tl_put_count(void);

#endif
