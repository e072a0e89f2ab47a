/* A block's replay code waits for room in the window, fetches the block, times its instructions,
 * predicts its branch, moves the front end on, and jumps to the next record's code. */
#include "translator/model/compile.h"

#include "translator/model/costs.h"
#include "translator/model/link.h"
#include "translator/model/replay.h"
#include "translator/model/timing.h"
#include "translator/model/trace.h"
#include "translator/profile.h"
#include "translator/runtime.h"

#include <sys/mman.h>

enum { MOST_BLOCK_BYTES = 1 << 16 };

static uint32_t site_count, operation_count, key_generation;

bool tl_compile_start(void)
{
    tl_assembly = (uint8_t *)TL_REPLAY_START;
    tl_rare_assembly = (uint8_t *)TL_RARE_REPLAY_START;
    return tl_reserve_at(TL_REPLAY_START, TL_REPLAY_END - TL_REPLAY_START,
                         PROT_READ | PROT_WRITE | PROT_EXEC);
}

bool tl_compile_has_room(void)
{
    return site_count < TL_MAX_SITES &&
           operation_count < TL_MAX_OPERATIONS - TL_BLOCK_INSTRUCTIONS &&
           (uint64_t)tl_assembly < TL_RARE_REPLAY_START - MOST_BLOCK_BYTES &&
           (uint64_t)tl_rare_assembly < TL_REPLAY_END - MOST_BLOCK_BYTES;
}

/* What can be known of a block without running it. */
typedef struct {
    uint32_t site, last_operation, record_size;
    uint32_t key; /* stands for its address in the predictors */
    uint32_t bytes, micro_operations;
    uint32_t ticks;        /* that it takes of the front end or of its busiest port */
    uint32_t branch_ticks; /* that the front end spends on the jumps and calls within it */
    bool is_loop;          /* it ends with a conditional branch to its own start */
} block_summary;

void tl_compile_restart_keys(void)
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
    for (size_t i = 0; i < plan->block.weight.instructions; i++) {
        const tl_operation *operation = &plan->operations[i];
        busy[operation->price.port] += operation->price.busy;
        for (size_t a = 0; a < operation->access_count; a++) {
            const tl_access *access = &operation->accesses[a];
            uint32_t halves = access->size > 32 ? 2 : 1;
            accesses += halves * TL_CYCLE / 3;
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

static block_summary summarise_block(const tl_block_plan *plan)
{
    size_t count = plan->block.weight.instructions;
    block_summary summary = {.site = site_count++,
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
    }
    const tl_instruction *last = &plan->instructions[count - 1];
    summary.is_loop = last->kind == TL_JUMP_IF && last->target == plan->block.pc;
    summary.key = make_key(shape);
    summary.ticks = TL_MAX(port_ticks(plan), summary.micro_operations * TL_DISPATCH_TICKS);
    return summary;
}

static tl_operand site_field(const block_summary *summary, size_t offset)
{
    return tl_offset_from(TL_RBX, TL_CORE_FIELD(sites) +
                                      (int64_t)(summary->site * sizeof(tl_site_state) + offset));
}

static tl_operand window_entry(int64_t distance)
{
    return tl_indexed(TL_RBX, TL_R13, sizeof(tl_moment),
                      TL_CORE_FIELD(at.window[TL_WINDOW]) + distance * (int64_t)sizeof(tl_moment));
}

static void compile_entry(const block_summary *summary, uint32_t first_operation)
{
    _Static_assert(TL_WINDOW == 256, "the position wraps as a byte does");
    tl_assemble(TL_UNARY, TL_AS_INC, tl_in_register(TL_R15));
    tl_assemble_with(TL_BYTE_IMMEDIATE, TL_AS_ADD, tl_in_register(TL_R13),
                     summary->micro_operations);
    tl_time_after(TL_XMM_FRONT, window_entry(0));
    tl_time_after(TL_XMM_FRONT, window_entry(-TL_WINDOW));

    tl_assemble(TL_WIDE | TL_CMP_WITH, TL_R12,
                site_field(summary, offsetof(tl_site_state, fetched)));
    tl_rare_begin(TL_IF_BELOW);
    tl_assemble_constant(TL_RAX, summary->site);
    tl_assemble_constant(TL_RCX, summary->bytes);
    tl_time_call(tl_replay_fetch_missed, first_operation);
    tl_rare_end();
}

/* Writes the clock into the window's entries for the block, four at a time, backwards. */
static void compile_retirement(const block_summary *summary)
{
    tl_assemble_with(TL_PSHUFD, TL_XMM_SPARE, tl_in_register(TL_XMM_RETIRED), 0);
    for (int64_t done = 0; done < summary->micro_operations; done += 4)
        tl_assemble(TL_MOVUPS_TO, TL_XMM_SPARE, window_entry(-3 - done));
}

static void compile_site_ticks(const block_summary *summary)
{
    tl_assemble(TL_MOV, TL_RCX, tl_in_register(TL_R14));
    tl_assemble(TL_MOVD_TO, TL_XMM_RETIRED, tl_in_register(TL_R14));
    tl_assemble(TL_MOV, TL_RAX, tl_in_register(TL_R14));
    tl_assemble(TL_SUB, TL_RAX, tl_in_register(TL_RCX));
    tl_assemble(TL_WIDE | TL_IMUL, TL_RAX,
                tl_offset_from(TL_NO_REGISTER, (int64_t)&tl_profile_weight));
    tl_assemble(TL_WIDE | TL_ADD_TO, TL_RAX,
                tl_offset_from(TL_RBX, TL_CORE_FIELD(site_ticks) + 8 * (int64_t)summary->site));
}

static void compile_exit(const block_summary *summary, uint32_t last_branch_ticks)
{
    tl_time_delay(TL_XMM_FRONT, TL_MAX(summary->ticks, summary->branch_ticks + last_branch_ticks));
    tl_time_after(TL_XMM_RETIRED, tl_in_register(TL_XMM_FRONT));
    if (tl_operation_costs)
        compile_site_ticks(summary);
    tl_link_next_record(summary->record_size);
}

/* In rare code, with the block clock or the target in rcx. `xmm` holds the moment at which the
 * outcome was known. */
static void compile_prediction(const block_summary *summary, const void *predictor, unsigned xmm)
{
    tl_assemble(TL_WIDE | TL_MOV, TL_RDI, tl_in_register(TL_RBX));
    tl_assemble(TL_WIDE | TL_LEA, TL_RSI, site_field(summary, 0));
    tl_assemble_constant(TL_RDX, summary->key);
    tl_assemble_call(predictor);
    tl_assemble(TL_TEST_BYTE, TL_RAX, tl_in_register(TL_RAX));
    tl_assemble_jump(TL_IF_EQUAL, tl_rare_assembly);
    tl_assemble(TL_MOVAPS, TL_XMM_ISSUE, tl_in_register(xmm));
    tl_time_call(tl_replay_mispredicted, summary->last_operation);
}

/* Fetching runs ahead on each branch's last direction, and the predictor takes a few cycles to
 * overrule that. Turns of both kinds are paid for at the turn from taken to not taken. The end of a
 * loop of one block is foreseen in time. */
static void compile_turn(const block_summary *summary, bool is_taken)
{
    enum { MOVZX_BYTE = TL_ESCAPED | 0xb6 };
    tl_operand ticks = site_field(summary, offsetof(tl_site_state, turn_ticks));
    if (!is_taken) {
        tl_assemble(MOVZX_BYTE, TL_RAX, ticks);
        tl_assemble(TL_MOVD, TL_XMM_SPARE, tl_in_register(TL_RAX));
        tl_assemble(TL_PADDD, TL_XMM_FRONT, tl_in_register(TL_XMM_SPARE));
    }
    tl_assemble_with(TL_MOV_BYTE_IMMEDIATE, 0, ticks, is_taken ? TL_TURN_TICKS : 0);
}

static void compile_direction(const block_summary *summary, bool is_taken, uint32_t ticks)
{
    tl_assemble_with(TL_BYTE_IMMEDIATE, TL_AS_CMP,
                     site_field(summary, offsetof(tl_site_state, behaviour)),
                     is_taken ? TL_ALWAYS_TAKEN : TL_NEVER_TAKEN);
    tl_rare_begin(TL_IF_UNEQUAL);
    if (!summary->is_loop)
        compile_turn(summary, is_taken);
    tl_assemble(TL_MOV, TL_RCX, tl_in_register(TL_R15));
    compile_prediction(summary, (const void *)(is_taken ? tl_predict_taken : tl_predict_not_taken),
                       TL_XMM_FLAGS);
    tl_rare_end();
    compile_exit(summary, ticks);
}

static void compile_conditional(const block_summary *summary)
{
    tl_assemble_with(TL_BYTE_IMMEDIATE, TL_AS_CMP, tl_offset_from(TL_RBP, TL_RECORD_TAKEN), 0);
    uint8_t *if_taken = tl_assemble_jump(TL_IF_UNEQUAL, NULL);
    compile_direction(summary, false, 0);
    tl_assemble_landing(if_taken);
    compile_direction(summary, true, TL_JUMP_TICKS);
}

static void compile_indirect(const block_summary *summary)
{
    tl_assemble(TL_WIDE | TL_MOV, TL_RCX, tl_offset_from(TL_RBP, summary->record_size - 8));
    tl_assemble(TL_WIDE | TL_CMP_WITH, TL_RCX,
                site_field(summary, offsetof(tl_site_state, only_target)));
    tl_rare_begin(TL_IF_UNEQUAL);
    compile_prediction(summary, (const void *)tl_predict_target, TL_XMM_ISSUE);
    tl_rare_end();
}

void tl_compile_block(tl_block_plan *plan, const tl_code_block *twin)
{
    tl_code_block *block = &plan->block;
    tl_trace_lay_out(plan);
    /* Code that can change may differ from its twin, which has yet to notice. */
    if (twin && !plan->is_volatile && twin->weight.instructions == block->weight.instructions) {
        block->replay = twin->replay;
        block->first_operation = twin->first_operation;
        return;
    }
    block->replay = (uint32_t)(uintptr_t)tl_assembly;
    block->first_operation = operation_count;
    operation_count += block->weight.instructions;
    block_summary summary = summarise_block(plan);
    tl_costs_add_site(summary.site, block->first_operation, plan);

    compile_entry(&summary, block->first_operation);
    tl_time_instructions(plan);
    compile_retirement(&summary);
    size_t last = block->weight.instructions - 1U;
    tl_instruction_kind kind = plan->instructions[last].kind;
    if (kind == TL_JUMP_INDIRECT || kind == TL_CALL_INDIRECT)
        compile_indirect(&summary);
    if (kind == TL_SYSCALL) {
        tl_assemble(TL_WIDE | TL_LEA, TL_RAX,
                    tl_offset_from(TL_RBP, plan->operations[last].saves_at));
        tl_time_call(tl_replay_syscall_began, summary.last_operation);
    }
    if (kind == TL_JUMP_IF)
        compile_conditional(&summary);
    else
        compile_exit(&summary, 0);
}
