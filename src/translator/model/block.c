#include "translator/model/block.h"

#include "translator/model/replay.h"
#include "translator/profile.h"
#include "translator/runtime.h"

static uint32_t key_generation;

void tl_block_restart_keys(void)
{
    key_generation++;
}

/* A key depends on the block's instructions, and on how many like it have run before it. So it
 * stays the same when the block moves, and when other code comes or goes. */
static uint32_t make_key(uint32_t shape)
{
    static struct {
        uint32_t shape, count;
    } seen[1 << 16];
    shape = (shape + key_generation * 0x27d4eb2f) * 0x9e3779b1;
    size_t at = shape >> 16;
    for (int tries = 0; tries < 8 && seen[at].count && seen[at].shape != shape; tries++)
        at = (at + 1) % TL_COUNT(seen);
    seen[at].shape = shape;
    uint32_t key = (shape + ++seen[at].count * 0x85ebca6b) * 0xc2b2ae35;
    return key ^ key >> 15;
}

static uint32_t branch_ticks(tl_instruction_kind kind)
{
    if (kind == TL_JUMP || kind == TL_LOOP)
        return TL_JUMP_TICKS;
    if (kind == TL_CALL_INDIRECT)
        return TL_INDIRECT_CALL_TICKS;
    return tl_is_branch(kind) && kind != TL_JUMP_IF ? TL_CALL_TICKS : 0;
}

/* Three accesses start in a cycle, of which two may be stores or vector loads, or one a vector
 * store. Shifts share the integer units, and all vector work shares four. */
static uint32_t port_ticks(const tl_block_plan *plan)
{
    uint32_t busy[TL_PORTS] = {0}, accesses = 0, stores = 0, vector_loads = 0;
    for (size_t i = 0; i < plan->block.size.instructions; i++) {
        const tl_operation *operation = &plan->operations[i];
        busy[operation->price.port] += operation->price.busy;
        for (size_t a = 0; a < operation->access_count; a++) {
            const tl_access *access = &operation->accesses[a];
            uint32_t halves = access->size > 32 ? 2 : 1;
            accesses += (access->loads && access->stores ? 2 : halves) * TL_CYCLE / 3;
            stores += access->stores * halves * (operation->is_vector ? TL_CYCLE : TL_CYCLE / 2);
            vector_loads += (access->loads && operation->is_vector) * halves * TL_CYCLE / 2;
        }
    }
    busy[TL_PORT_INTEGER] += busy[TL_PORT_SHIFT] / 2 + busy[TL_PORT_MULTIPLY] / 4;
    busy[TL_PORT_VECTOR] +=
        (busy[TL_PORT_VECTOR_ADD] + busy[TL_PORT_VECTOR_MULTIPLY] + busy[TL_PORT_SHUFFLE]) / 2;
    /* A scheduler keeps four like units busy for only about eight cycles in nine. */
    busy[TL_PORT_INTEGER] += busy[TL_PORT_INTEGER] / 8;
    busy[TL_PORT_VECTOR] += busy[TL_PORT_VECTOR] / 8;
    uint32_t most = TL_MAX(accesses, TL_MAX(stores, vector_loads));
    for (size_t port = TL_PORT_INTEGER; port < TL_PORT_FRONT; port++)
        most = TL_MAX(most, busy[port]);
    return most + busy[TL_PORT_FRONT];
}

/* Addresses from the same registers are taken to share a line, as are all constant ones. */
static bool is_in_another_line(const tl_access *a, const tl_access *b)
{
    uint64_t distance = (uint64_t)(a->displacement - b->displacement + TL_SIM_LINE);
    bool is_strided = a->base_at == b->base_at && a->base != TL_NO_REGISTER && a->base != TL_RSP &&
                      a->base != TL_RBP && distance > 2 * TL_SIM_LINE;
    return a->base != b->base || a->index != b->index || is_strided;
}

/* Returns 0 if all the block's stores are to one line. They are taken to repeat, as in a loop. */
static uint32_t store_ticks(const tl_block_plan *plan)
{
    const tl_access *stores[TL_BLOCK_INSTRUCTIONS];
    size_t count = 0;
    for (size_t i = 0; i < plan->block.size.instructions; i++)
        for (size_t a = 0; a < plan->operations[i].access_count; a++)
            if (plan->operations[i].accesses[a].stores && count < TL_COUNT(stores))
                stores[count++] = &plan->operations[i].accesses[a];
    uint32_t ticks = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_in_another_line(stores[i], stores[(i + count - 1) % count]))
            ticks += TL_SAME_LINE_STORE_TICKS;
        else if (stores[i]->size < sizeof(uint32_t))
            ticks += TL_OTHER_LINE_NARROW_STORE_TICKS;
        else
            ticks += TL_OTHER_LINE_STORE_TICKS;
    }
    return ticks > count * TL_SAME_LINE_STORE_TICKS ? ticks : 0;
}

static bool may_close_loop(const tl_instruction *in)
{
    if (in->kind == TL_JUMP_IF || in->kind == TL_LOOP)
        return in->target <= in->pc;
    return tl_is_branch(in->kind) && in->kind != TL_CALL;
}

tl_block_summary tl_summarise_block(const tl_block_plan *plan, uint32_t number)
{
    size_t count = plan->block.size.instructions;
    tl_block_summary summary = {.number = number,
                                .first_operation = plan->block.first_operation,
                                .last_operation = plan->block.first_operation + (uint32_t)count - 1,
                                .record_size = plan->block.record_size};
    uint32_t shape = 0;
    for (size_t i = 0; i < count; i++) {
        const tl_instruction *in = &plan->instructions[i];
        const tl_operation *operation = &plan->operations[i];
        if (operation->is_nop)
            continue;
        bool is_fused = in->kind == TL_JUMP_IF && i > 0 && operation[-1].is_comparison;
        shape = shape * 0x01000193 + operation->shape;
        summary.bytes += in->length;
        summary.micro_operations += is_fused ? 0 : operation->price.micro_operations;
        summary.branch_ticks += branch_ticks(in->kind);
        summary.can_stop |= may_close_loop(in);
    }
    const tl_instruction *last = &plan->instructions[count - 1];
    summary.is_conditional = last->kind == TL_JUMP_IF;
    summary.has_target = tl_has_target_operand(last->kind);
    summary.is_loop = summary.is_conditional && last->target == plan->block.pc;
    summary.key = make_key(shape);
    summary.ticks = TL_MAX(port_ticks(plan), summary.micro_operations * TL_DISPATCH_TICKS);
    summary.store_ticks = store_ticks(plan);
    return summary;
}

uint8_t *tl_rare_cursor = (uint8_t *)TL_RARE_REPLAY_START;

bool tl_replay_code_fits(size_t bytes)
{
    return tl_here() < TL_RARE_REPLAY_START - bytes &&
           (uint64_t)tl_rare_cursor < TL_REPLAY_END - bytes;
}

void tl_swap_cursors(void)
{
    uint8_t *other = tl_rare_cursor;
    tl_rare_cursor = tl_cursor;
    tl_cursor = other;
}

void tl_rare_begin(unsigned condition)
{
    tl_assemble_jump(condition, (uint64_t)tl_rare_cursor);
    tl_swap_cursors();
}

void tl_rare_end(void)
{
    tl_rare_begin(TL_ALWAYS); /* the cursors are swapped, so this leads back */
}

void tl_block_check_stop(void)
{
    tl_assemble(TL_WIDE | TL_CMP, TL_RBP, TL_IN_CORE(stop_at));
    tl_assemble_jump(TL_IF_NOT_BELOW, (uint64_t)tl_replay_stop);
}

void tl_block_fetch(const tl_block_summary *summary)
{
    tl_assemble(TL_UNARY, TL_AS_INC, tl_in_register(TL_R15));
    tl_assemble(TL_WIDE | TL_CMP_WITH, TL_R12, TL_IN_CORE(blocks[summary->number].fetched));
    tl_rare_begin(TL_IF_BELOW);
    tl_assemble_constant(TL_RAX, summary->number);
    tl_assemble_constant(TL_RCX, summary->bytes);
    tl_assemble_trampoline(tl_replay_fetch_missed, summary->first_operation);
    tl_rare_end();
}

void tl_block_profile_ticks(const tl_block_summary *summary)
{
    tl_assemble(TL_WIDE | TL_IMUL, TL_RAX, tl_at_address(&tl_profile_weight));
    tl_assemble(TL_WIDE | TL_ADD_TO, TL_RAX, TL_IN_CORE(compute_ticks[summary->number]));
}

void tl_assemble_address(const tl_access *access)
{
    bool is_long = access->displacement != (int32_t)access->displacement;
    tl_operand sum = tl_offset_from(TL_RAX, is_long ? 0 : access->displacement);
    if (is_long || access->base == TL_NO_REGISTER) {
        tl_assemble_constant(TL_RAX, (uint64_t)access->displacement);
        sum.displacement = 0;
    }
    if (access->base != TL_NO_REGISTER)
        tl_assemble(TL_WIDE | (is_long ? TL_ADD : TL_MOV), TL_RAX,
                    tl_offset_from(TL_RBP, access->base_at));
    if (access->index != TL_NO_REGISTER) {
        tl_assemble_load(TL_RCX, TL_RBP, access->index_at);
        sum = tl_indexed(TL_RAX, TL_RCX, access->scale, sum.displacement);
    }
    if (sum.displacement || access->index != TL_NO_REGISTER)
        tl_assemble(TL_WIDE | TL_LEA, TL_RAX, sum);
}

static tl_operand line_field(size_t offset)
{
    return tl_indexed(TL_RBX, TL_RDX, sizeof(tl_line) / TL_HINT_STEP,
                      TL_CORE_FIELD(lines) + (int64_t)offset);
}

void tl_assemble_follow_hint(void)
{
    _Static_assert(TL_LINE_HINTS == 1 << 16, "16 bits of a line choose its hint");
    tl_assemble_with(TL_WIDE | TL_SHIFT, TL_AS_SHR, tl_in_register(TL_RAX), TL_LINE_BITS);
    tl_assemble(TL_MOVZX_WORD, TL_RDX, tl_in_register(TL_RAX));
    tl_assemble(TL_MOVZX_WORD, TL_RDX,
                tl_indexed(TL_RBX, TL_RDX, sizeof(uint16_t), TL_CORE_FIELD(line_hints)));
    tl_assemble(TL_WIDE | TL_CMP_WITH, TL_RAX, line_field(offsetof(tl_line, line)));
}

void tl_assemble_follow_fixed_hint(uint32_t line)
{
    tl_assemble(TL_MOVZX_WORD, TL_RDX, TL_IN_CORE(line_hints[line % TL_LINE_HINTS]));
    tl_assemble_sized(TL_IMMEDIATE, TL_AS_CMP, line_field(offsetof(tl_line, line)),
                      sizeof(uint64_t), line);
}

void tl_assemble_use_line(void)
{
    tl_assemble(TL_MOV_TO, TL_R15, line_field(offsetof(tl_line, last_use)));
}

void tl_assemble_trampoline(const char *trampoline, uint32_t operation)
{
    tl_assemble_constant(TL_RSI, operation);
    tl_assemble_call(trampoline);
}

void tl_assemble_record_call(const char *trampoline, uint32_t operation, uint16_t saves_at,
                             uint32_t form)
{
    tl_assemble(TL_WIDE | TL_LEA, TL_RAX, tl_offset_from(TL_RBP, saves_at));
    tl_assemble_constant(TL_RCX, form);
    tl_assemble_trampoline(trampoline, operation);
}
