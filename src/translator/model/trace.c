#include "translator/model/trace.h"

#include "translator/model/replay.h"
#include "translator/runtime.h"
#include "translator/writer.h"

#define BIT(reg) (1U << (reg))

enum {
    /* Other added code borrows rcx and rdx. As a base, rsp and r12 need a longer form. */
    USABLE = 0xffff & ~(BIT(TL_RCX) | BIT(TL_RDX) | BIT(TL_RSP) | BIT(TL_R12)),
    REPEAT_REGISTERS = BIT(TL_RCX) | BIT(TL_RSI) | BIT(TL_RDI),
    SYSCALL_REGISTERS = BIT(TL_RAX) | BIT(TL_RDX) | BIT(TL_RSI) | BIT(TL_RDI),
    UNCHECKED_BYTES = 1024
};

uint64_t tl_trace_enter(tl_thread *thread, uint64_t code, uint64_t r11)
{
    if (!tl_trace_displaces(thread) || code < TL_CACHE_START || code >= TL_CACHE_END)
        return r11;
    thread->displaced = r11;
    return (uint64_t)thread->trace_cursor;
}

bool tl_trace_has_register(unsigned used)
{
    return USABLE & ~used;
}

typedef struct {
    uint16_t size;
    uint16_t saved_at[TL_NO_REGISTER + 1]; /* 0 unless it has the register's present value */
    int64_t stack_moved;                   /* since rsp was saved */
} record_layout;

static void place_registers(record_layout *layout, tl_operation *operation, unsigned wanted)
{
    operation->saves = (uint16_t)wanted;
    operation->saves_at = layout->size;
    if (wanted & BIT(TL_RSP))
        layout->stack_moved = 0;
    for (; wanted; wanted &= wanted - 1) {
        layout->saved_at[__builtin_ctz(wanted)] = layout->size;
        layout->size += sizeof(uint64_t);
    }
}

static void place_accesses(record_layout *layout, const tl_instruction *in, tl_operation *operation)
{
    tl_access *first = operation->accesses, *end = first + operation->access_count;
    unsigned wanted = 0;
    for (const tl_access *access = first; access < end; access++)
        wanted |= (layout->saved_at[access->base] ? 0 : BIT(access->base)) |
                  (layout->saved_at[access->index] ? 0 : BIT(access->index));
    place_registers(layout, operation, wanted & ~BIT(TL_NO_REGISTER));
    for (tl_access *access = first; access < end; access++) {
        access->base_at = layout->saved_at[access->base];
        access->index_at = layout->saved_at[access->index];
        if (access->base == TL_RSP)
            access->displacement += layout->stack_moved;
        else if (in->is_rip_relative && access == first)
            access->displacement += (int64_t)tl_next_pc(in);
    }
}

void tl_trace_lay_out(tl_block_plan *plan)
{
    record_layout layout = {.size = TL_RECORD_HEADER};
    unsigned used = 0;
    for (size_t i = 0; i < plan->block.size.instructions; i++) {
        const tl_instruction *in = &plan->instructions[i];
        tl_operation *operation = &plan->operations[i];
        if (tl_is_repeat(in->kind))
            place_registers(&layout, operation, REPEAT_REGISTERS);
        else if (in->kind == TL_SYSCALL)
            place_registers(&layout, operation, SYSCALL_REGISTERS);
        else
            place_accesses(&layout, in, operation);
        /* One more word holds what is left of rcx, or the branch's target. */
        if (tl_is_repeat(in->kind) || tl_has_target_operand(in->kind))
            layout.size += sizeof(uint64_t);
        for (unsigned changed = operation->changes; changed; changed &= changed - 1)
            layout.saved_at[__builtin_ctz(changed)] = 0;
        layout.stack_moved += operation->stack_step;
        used |= operation->uses;
        plan->block.ends_in_atomic = operation->is_atomic;
    }
    plan->block.record_size = layout.size;
    plan->block.trace_register =
        used & BIT(TL_R11) ? (uint8_t)__builtin_ctz(USABLE & ~used) : TL_R11;
}

static void put_save(unsigned reg, uint32_t offset)
{
    tl_assemble_store(reg, tl_current->trace_register, offset);
}

static void put_save_number(unsigned cursor, uint32_t offset, uint64_t number)
{
    tl_assemble(TL_MOV_IMMEDIATE, 0, tl_offset_from(cursor, offset));
    tl_put32(number);
}

static void put_advance(unsigned cursor, uint32_t size)
{
    tl_assemble_addition(cursor, size);
    tl_put_store(cursor, TL_FIELD(trace_cursor));
}

static void displace_r11(void)
{
    tl_put_store(TL_R11, TL_FIELD(displaced));
    tl_mark_set(TL_MARK_DISPLACED);
}

/* A system call sets r11, so it is left to the program until that has returned. */
static void put_close(void)
{
    unsigned cursor = tl_current->trace_register;
    put_advance(cursor, tl_current->record_size);
    tl_mark_clear(TL_MARK_UNRECORDED);
    if (cursor == TL_R11)
        return;
    if (!tl_current->size.syscalls) {
        displace_r11();
        tl_assemble_move(TL_R11, cursor);
    }
    tl_put_load(cursor, TL_FIELD(trace_spill));
    tl_mark_clear(TL_MARK_TRACING);
}

static bool is_just_ahead(uint64_t from, uint64_t to)
{
    return to > from && to / UNCHECKED_BYTES == from / UNCHECKED_BYTES;
}

/* A block that leads only a little way forwards can leave the check to one that follows it. */
static bool needs_room_check(const tl_block_plan *plan)
{
    const tl_instruction *last = &plan->instructions[plan->block.size.instructions - 1];
    return last->kind > TL_JUMP_IF || plan->exit != TL_EXIT_LINK ||
           !is_just_ahead(plan->block.pc, plan->next) ||
           (last->kind == TL_JUMP_IF && !is_just_ahead(plan->block.pc, last->target));
}

static bool starts_with_dead_flags(const tl_block_plan *plan)
{
    for (size_t i = 0; i < plan->block.size.instructions; i++) {
        if (plan->operations[i].reads & TL_VALUE_BIT(TL_VALUE_FLAGS))
            return false;
        if (plan->instructions[i].sets_flags && plan->instructions[i].sets_carry)
            return true;
    }
    return false;
}

/* The exit leads back to the check, which passes once the trace has been replayed. */
static void put_room_check(const tl_block_plan *plan)
{
    static const bool is_full[UINT8_MAX + 1] = {[TL_TRACE_SIZE >> 16 ... UINT8_MAX] = true};
    const uint32_t start = tl_here();
    if (starts_with_dead_flags(plan)) {
        TL_PUT("\x41\xf7\xc3"); /* test $BITS, %r11d */
        tl_put32(TL_TRACE_ALIGNMENT - TL_TRACE_SIZE);
        tl_add_exit(tl_put_jump(TL_IF_UNEQUAL), TL_EXIT_BUFFER_FULL, start);
        return;
    }
    tl_borrow(TL_RCX);
    TL_PUT("\x44\x89\xd9\x0f\xc9\x0f\xb6\xcd"); /* mov %r11d, %ecx; bswap %ecx; movzbl %ch, %ecx */
    tl_assemble(TL_MOVZX_BYTE, TL_RCX, tl_offset_from(TL_RCX, (int64_t)is_full));
    uint8_t *has_room = tl_begin_skip(TL_SKIP_IF_RCX_ZERO);
    tl_give_back();
    tl_put_exit(TL_EXIT_BUFFER_FULL, start);
    tl_end_skip(has_room);
    tl_mark_set(TL_MARK_SPILLED);
    tl_give_back();
}

void tl_trace_open(const tl_block_plan *plan)
{
    unsigned cursor = tl_current->trace_register;
    if (!tl_current->replay)
        return;
    if (needs_room_check(plan))
        put_room_check(plan);
    if (cursor != TL_R11) {
        tl_put_store(cursor, TL_FIELD(trace_spill));
        tl_mark_set(TL_MARK_TRACING);
        tl_assemble_move(cursor, TL_R11);
        tl_put_load(TL_R11, TL_FIELD(displaced));
        tl_mark_clear(TL_MARK_DISPLACED);
    }
    tl_mark_set(TL_MARK_UNRECORDED);
    put_save_number(cursor, 0, tl_current->replay);
}

void tl_trace_before(const tl_block_plan *plan, size_t instruction)
{
    if (!tl_current->replay)
        return;
    const tl_instruction *in = &plan->instructions[instruction];
    uint32_t offset = plan->operations[instruction].saves_at;
    for (unsigned saves = plan->operations[instruction].saves; saves; saves &= saves - 1) {
        put_save((unsigned)__builtin_ctz(saves), offset);
        offset += sizeof(uint64_t);
    }
    if (in->kind == TL_JUMP_IF)
        tl_assemble(TL_SET_IF | (in->opcode & 15U), 0,
                    tl_offset_from(tl_current->trace_register, TL_RECORD_TAKEN));
    if (in->kind >= TL_JUMP_IF && !tl_has_target_operand(in->kind))
        put_close();
}

void tl_trace_after(const tl_block_plan *plan, size_t instruction)
{
    if (!(tl_state.flags & TL_MARK_UNRECORDED))
        return;
    if (tl_is_repeat(plan->instructions[instruction].kind))
        put_save(TL_RCX, plan->operations[instruction].saves_at + 3U * (uint32_t)sizeof(uint64_t));
    if (instruction + 1 == plan->block.size.instructions)
        put_close();
}

void tl_trace_target(void)
{
    if (!(tl_state.flags & TL_MARK_UNRECORDED))
        return;
    put_save(TL_RCX, tl_current->record_size - (uint32_t)sizeof(uint64_t));
    put_close();
}

void tl_trace_result(void)
{
    if (!tl_current->replay)
        return;
    displace_r11();
    tl_put_load(TL_R11, TL_FIELD(trace_cursor));
    put_save_number(TL_R11, 0, (uint64_t)tl_replay_syscall_result);
    put_save_number(TL_R11, sizeof(uint32_t),
                    tl_current->first_operation + tl_current->size.instructions - 1U);
    tl_assemble_store(TL_RAX, TL_R11, TL_RECORD_HEADER);
    put_advance(TL_R11, TL_RECORD_HEADER + sizeof(uint64_t));
}

void tl_trace_put_account(void)
{
    put_save_number(TL_R11, 0, (uint64_t)tl_replay_account);
    tl_assemble_store(TL_RCX, TL_R11, TL_RECORD_HEADER);
    put_advance(TL_R11, TL_ACCOUNT_RECORD_SIZE);
}
