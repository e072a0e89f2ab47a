#include "translator/writer.h"

#include "translator/process.h"
#include "translator/trampolines.h"

tl_code_block *tl_current;
tl_mark tl_state;

void tl_begin_block(tl_code_block model)
{
    tl_current = &tl_cache.blocks[tl_cache.block_count++];
    *tl_current = model;
    tl_current->start = tl_here();
    tl_current->first_mark = tl_cache.mark_count;
    tl_state = (tl_mark){.pc = tl_current->pc};
    /* The first block serves quiet and counted code alike. */
    if (tl_is_simulating() && (!tl_current->is_quiet || tl_current == tl_cache.blocks))
        tl_state.flags = TL_MARK_DISPLACED;
    tl_mark_state();
}

void tl_mark_state(void)
{
    tl_state.code = tl_here();
    tl_cache.marks[tl_cache.mark_count++] = tl_state;
}

void tl_mark_set(unsigned flags)
{
    tl_state.flags = (tl_state.flags | flags) & TL_ALL_MARKS;
    tl_mark_state();
}

void tl_mark_clear(unsigned flags)
{
    tl_state.flags = tl_state.flags & ~flags & TL_ALL_MARKS;
    tl_mark_state();
}

void tl_mark_done(const tl_instruction *in, uint64_t next)
{
    tl_state.pc = next;
    tl_state.instructions++;
    if (tl_is_branch(in->kind))
        tl_state.branches++;
    tl_mark_state();
}

void tl_borrow(unsigned reg)
{
    tl_put_store(reg, TL_FIELD(spill));
    tl_state.borrowed = reg % TL_REGISTERS;
    tl_mark_set(TL_MARK_SPILLED);
}

void tl_give_back(void)
{
    tl_put_load(tl_state.borrowed, TL_FIELD(spill));
    tl_mark_clear(TL_MARK_SPILLED);
}

/* A segment base slows every access, so a lone thread's fields are reached by their addresses. */
tl_operand tl_in_thread(uint32_t field)
{
    return tl_process.shares_code ? tl_offset_from(TL_GS, field)
                                  : tl_offset_from(TL_RIP, (int64_t)tl_threads + field);
}

void tl_put_load(unsigned reg, uint32_t field)
{
    tl_assemble(TL_WIDE | TL_MOV, reg, tl_in_thread(field));
}

void tl_put_store(unsigned reg, uint32_t field)
{
    tl_assemble(TL_WIDE | TL_MOV_TO, reg, tl_in_thread(field));
}

void tl_put_push(uint64_t value)
{
    if (tl_is_low(value)) {
        tl_put8(0x68); /* push $VALUE */
        tl_put32(value);
    } else {
        *tl_cache.next_literal = value;
        tl_assemble(TL_UNARY, TL_AS_PUSH, tl_at_address(tl_cache.next_literal++));
    }
}

void tl_put_add_to_ecx(uint64_t amount)
{
    tl_assemble(TL_LEA, TL_RCX, tl_offset_from(TL_RCX, (int64_t)amount));
}

uint32_t tl_put_jump(unsigned condition)
{
    size_t opcode_size = condition == TL_ALWAYS ? 1 : 2;
    while (tl_process.shares_code && tl_straddles_lines(tl_here() + opcode_size, sizeof(uint32_t)))
        tl_put8(TL_NOP);
    return tl_assemble_jump(condition, 0);
}

uint32_t tl_put_jump_unless_rcx_zero(void)
{
    uint8_t *zero = tl_begin_skip(TL_SKIP_IF_RCX_ZERO);
    uint32_t jump = tl_put_jump(TL_ALWAYS);
    tl_end_skip(zero);
    return jump;
}

tl_exit *tl_add_exit(uint32_t jump, tl_exit_kind kind, uint64_t pc)
{
    tl_exit *exit = &tl_cache.exits[tl_cache.exit_count];
    *exit = (tl_exit){.pc = pc, .jump = jump, .kind = kind};

    uint8_t *cursor = tl_cursor;
    tl_cursor = (uint8_t *)tl_stub_of(exit);
    tl_assemble(TL_MOV_IMMEDIATE, 0, tl_offset_from(TL_GS, TL_FIELD(exit)));
    tl_put32(tl_cache.exit_count++);
    tl_assemble_jump(TL_ALWAYS, (uint64_t)tl_trampoline_leave);
    tl_cursor = cursor;

    tl_patch(jump, tl_stub_of(exit));
    return exit;
}

void tl_put_exit(tl_exit_kind kind, uint64_t pc)
{
    tl_add_exit(tl_put_jump(TL_ALWAYS), kind, pc);
}

bool tl_needs_counting(void)
{
    return !tl_current->is_quiet && !tl_current->defers && tl_current->total.instructions &&
           !(tl_state.flags & TL_MARK_COUNTED) && !tl_randomises_placement();
}

void tl_put_count(void)
{
    uint32_t slot = TL_FIELD(slots) + 8 * tl_count_slot(tl_current->total);
    if (tl_state.flags & TL_MARK_SPILLED) {
        tl_put_load(TL_RCX, slot);
        tl_assemble_addition(TL_RCX, 1);
        tl_put_store(TL_RCX, slot);
    } else {
        tl_assemble(TL_WIDE | TL_UNARY, TL_AS_INC, tl_in_thread(slot));
    }
    tl_mark_set(TL_MARK_COUNTED);
}
