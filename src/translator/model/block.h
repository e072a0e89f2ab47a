/* What can be known of a block without running it, and the parts of its replay code that are the
 * same whether or not it is timed. */
#ifndef TL_TRANSLATOR_MODEL_BLOCK_H
#define TL_TRANSLATOR_MODEL_BLOCK_H

#include "translator/assemble.h"
#include "translator/model/core.h"
#include "translator/scan.h"

/* The offset of a field of the core, and that field as an operand of replay code. */
#define TL_CORE_FIELD(name) ((int64_t)offsetof(tl_core, name))
#define TL_IN_CORE(name) tl_offset_from(TL_RBX, TL_CORE_FIELD(name))

typedef struct {
    uint32_t number, first_operation, last_operation, record_size;
    uint32_t key; /* stands for its address in the predictors */
    uint32_t bytes, micro_operations;
    uint32_t ticks;        /* that it takes of the front end or of its busiest port */
    uint32_t branch_ticks; /* that the front end spends on the jumps and calls within it */
    uint32_t store_ticks;  /* that its stores take to reach L1, if they are slower than usual */
    bool is_conditional;   /* it ends with a conditional branch */
    bool is_loop;          /* which leads to its own start */
    bool has_target;       /* it ends with an indirect jump or call */
    bool can_stop;         /* an interval or a gap can end before it. Every loop has such a block */
} tl_block_summary;

tl_block_summary tl_summarise_block(const tl_block_plan *plan, uint32_t number);

/* Makes the predictors' keys for later blocks independent of the blocks summarised so far. */
void tl_block_restart_keys(void);

/* Code for rare cases lies apart from the rest, and its next instruction goes here. */
extern uint8_t *tl_rare_cursor;

/* Whether both kinds of code have this much room left. */
bool tl_replay_code_fits(size_t bytes);

/* Between these two calls, instructions go among the rare code, to be run when `condition` holds.
 * Replay then goes on after the place where they began. */
void tl_rare_begin(unsigned condition);
void tl_rare_end(void);

/* Changes between the two places, with no jump. */
void tl_swap_cursors(void);

/* Each of the rest writes replay code. */
void tl_block_check_stop(void);
void tl_block_fetch(const tl_block_summary *summary);

/* Adds the ticks in rax to the block's in the profile. */
void tl_block_profile_ticks(const tl_block_summary *summary);

/* Leaves the access's address in rax. */
void tl_assemble_address(const tl_access *access);

/* Turns the address in rax into its line, leaves that line's hint in rdx, and sets the flags to
 * equal if the hint is right. The second form is for a line that is always the same. */
void tl_assemble_follow_hint(void);
void tl_assemble_follow_fixed_hint(uint32_t line);

/* Makes the line that rdx leads to the latest used. */
void tl_assemble_use_line(void);

/* Calls one of replay.h's trampolines. The second form gives it a part of the record, and `form`.
 */
void tl_assemble_trampoline(const char *trampoline, uint32_t operation);
void tl_assemble_record_call(const char *trampoline, uint32_t operation, uint16_t saves_at,
                             uint32_t form);

#endif
