/* A block's replay code waits for room in the window, fetches the block, times its instructions,
 * predicts its branch, moves the front end on, and jumps to the next record's code. */
#include "translator/model/compile.h"

#include "translator/model/costs.h"
#include "translator/model/link.h"
#include "translator/model/replay.h"
#include "translator/model/timing.h"
#include "translator/model/trace.h"
#include "translator/model/warming.h"
#include "translator/runtime.h"

#include <sys/mman.h>

enum { MOST_BLOCK_BYTES = 1 << 16 };

static uint32_t block_count, operation_count;
static uint8_t *replay_cursor = (uint8_t *)TL_REPLAY_START;

bool tl_compile_start(void)
{
    return tl_reserve_at(TL_REPLAY_START, TL_REPLAY_END - TL_REPLAY_START,
                         PROT_READ | PROT_WRITE | PROT_EXEC);
}

bool tl_compile_has_room(void)
{
    tl_assembler_begin(&replay_cursor);
    bool has_room = tl_replay_code_fits(MOST_BLOCK_BYTES);
    tl_assembler_end();
    return has_room && block_count < TL_MAX_REPLAYED &&
           operation_count < TL_MAX_OPERATIONS - TL_BLOCK_INSTRUCTIONS;
}

static tl_operand window_entry(int64_t distance)
{
    return tl_indexed(TL_RBX, TL_R13, sizeof(tl_moment),
                      TL_CORE_FIELD(at.window[TL_WINDOW]) + distance * (int64_t)sizeof(tl_moment));
}

/* A block's first run in an interval lists its estimate, to be updated as the interval ends. */
static void compile_first_run(const tl_block_summary *summary)
{
    tl_assemble_with(TL_SHORT_IMMEDIATE, TL_AS_CMP,
                     TL_IN_CORE(blocks[summary->number].estimate.runs), 0);
    tl_rare_begin(TL_IF_EQUAL);
    tl_assemble(TL_WIDE | TL_LEA, TL_RAX, TL_IN_CORE(blocks[summary->number]));
    tl_assemble_call(tl_replay_block_changed);
    tl_rare_end();
}

/* The front end waits until the window has room for the block's micro-operations. */
static void compile_entry(const tl_block_summary *summary)
{
    _Static_assert(TL_WINDOW == 256, "the position wraps as a byte does");
    if (summary->can_stop && !tl_times_everything)
        tl_block_check_stop();
    if (!tl_times_everything)
        compile_first_run(summary);
    tl_assemble_with(TL_BYTE_IMMEDIATE, TL_AS_ADD, tl_in_register(TL_R13),
                     summary->micro_operations);
    tl_time_after(TL_XMM_FRONT, window_entry(0));
    tl_time_after(TL_XMM_FRONT, window_entry(-TL_WINDOW));
    tl_block_fetch(summary);
}

/* Writes the clock into the window's entries for the block, four at a time, backwards. */
static void compile_retirement(const tl_block_summary *summary)
{
    tl_assemble_with(TL_PSHUFD, TL_XMM_SPARE, tl_in_register(TL_XMM_RETIRED), 0);
    for (int64_t done = 0; done < summary->micro_operations; done += 4)
        tl_assemble(TL_MOVUPS_TO, TL_XMM_SPARE, window_entry(-3 - done));
}

/* The block's stores queue behind earlier ones, and hold up the front end once they fall far back.
 */
static void compile_store_backlog(const tl_block_summary *summary)
{
    static const _Alignas(16) int32_t less_backlog[4] = {-TL_STORE_BACKLOG_TICKS};
    tl_operand done = TL_IN_CORE(at.stores_done);
    tl_assemble(TL_MOVD, TL_XMM_SPARE, done);
    tl_time_after(TL_XMM_SPARE, tl_in_register(TL_XMM_FRONT));
    tl_time_delay(TL_XMM_SPARE, summary->store_ticks);
    tl_assemble(TL_MOVD_TO, TL_XMM_SPARE, done);
    tl_assemble(TL_PADDD, TL_XMM_SPARE, tl_at_address(less_backlog));
    tl_time_after(TL_XMM_FRONT, tl_in_register(TL_XMM_SPARE));
}

/* Works out how far the block has moved the clock, apart from its stalls. */
static void compile_block_ticks(const tl_block_summary *summary)
{
    tl_assemble(TL_MOVD_TO, TL_XMM_RETIRED, tl_in_register(TL_RAX));
    tl_assemble(TL_SUB, TL_RAX, tl_in_register(TL_R14));
    tl_assemble(TL_ADD, TL_R14, tl_in_register(TL_RAX));
    if (!tl_times_everything) {
        tl_assemble(TL_WIDE | TL_ADD_TO, TL_RAX,
                    TL_IN_CORE(blocks[summary->number].estimate.ticks));
        tl_assemble(TL_UNARY, TL_AS_INC, TL_IN_CORE(blocks[summary->number].estimate.runs));
    }
    if (tl_operation_costs)
        tl_block_profile_ticks(summary);
}

static void compile_exit(const tl_block_summary *summary, uint32_t last_branch_ticks)
{
    tl_time_delay(TL_XMM_FRONT, TL_MAX(summary->ticks, summary->branch_ticks + last_branch_ticks));
    tl_time_after(TL_XMM_RETIRED, tl_in_register(TL_XMM_FRONT));
    if (tl_operation_costs || !tl_times_everything)
        compile_block_ticks(summary);
    tl_link_next_record(summary->record_size);
}

/* In rare code, with the block clock or the target in rcx. `xmm` holds the moment at which the
 * outcome was known. */
static void compile_prediction(const tl_block_summary *summary, const void *predictor, unsigned xmm)
{
    tl_assemble_move(TL_RDI, TL_RBX);
    tl_assemble(TL_WIDE | TL_LEA, TL_RSI, TL_IN_CORE(blocks[summary->number]));
    tl_assemble_constant(TL_RDX, summary->key);
    tl_assemble_call(predictor);
    tl_assemble(TL_TEST_BYTE, TL_RAX, tl_in_register(TL_RAX));
    tl_assemble_jump(TL_IF_EQUAL, (uint64_t)tl_rare_cursor);
    tl_assemble(TL_MOVAPS, TL_XMM_ISSUE, tl_in_register(xmm));
    tl_assemble(TL_WIDE | TL_LEA, TL_RAX, TL_IN_CORE(blocks[summary->number]));
    tl_assemble_trampoline(tl_replay_mispredicted, summary->last_operation);
}

/* Fetching runs ahead on each branch's last direction, and the predictor takes a few cycles to
 * overrule that. Turns of both kinds are paid for at the turn from taken to not taken. The end of a
 * loop of one block is foreseen in time. */
static void compile_turn(const tl_block_summary *summary, bool is_taken)
{
    tl_operand ticks = TL_IN_CORE(blocks[summary->number].turn_ticks);
    if (!is_taken) {
        tl_assemble(TL_MOVZX_BYTE, TL_RAX, ticks);
        tl_assemble(TL_MOVD, TL_XMM_SPARE, tl_in_register(TL_RAX));
        tl_assemble(TL_PADDD, TL_XMM_FRONT, tl_in_register(TL_XMM_SPARE));
    }
    tl_assemble_with(TL_MOV_BYTE_IMMEDIATE, 0, ticks, is_taken ? TL_TURN_TICKS : 0);
}

static void compile_direction(const tl_block_summary *summary, bool is_taken, uint32_t ticks)
{
    tl_assemble_with(TL_BYTE_IMMEDIATE, TL_AS_CMP, TL_IN_CORE(blocks[summary->number].behaviour),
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

static void compile_conditional(const tl_block_summary *summary)
{
    tl_assemble_with(TL_BYTE_IMMEDIATE, TL_AS_CMP, tl_offset_from(TL_RBP, TL_RECORD_TAKEN), 0);
    uint32_t if_taken = tl_assemble_jump(TL_IF_UNEQUAL, 0);
    compile_direction(summary, false, 0);
    tl_patch(if_taken, tl_here());
    /* Fetching takes a cycle for each line. A loop starts at a multiple of 16 bytes, so each
     * further 16 bytes have one chance in four of starting another line. */
    compile_direction(summary, true, TL_JUMP_TICKS + (summary->bytes - 1) / 16 * TL_CYCLE / 4);
}

static void compile_indirect(const tl_block_summary *summary)
{
    tl_assemble_load(TL_RCX, TL_RBP, summary->record_size - 8);
    tl_assemble(TL_WIDE | TL_CMP_WITH, TL_RCX, TL_IN_CORE(blocks[summary->number].only_target));
    tl_rare_begin(TL_IF_UNEQUAL);
    compile_prediction(summary, (const void *)tl_predict_target, TL_XMM_ISSUE);
    tl_rare_end();
}

static uint32_t compile_timed_code(const tl_block_plan *plan, const tl_block_summary *summary)
{
    tl_preamble *preamble = (tl_preamble *)(((uintptr_t)tl_cursor + 3) & ~3UL);
    tl_cursor = (uint8_t *)(preamble + 1);
    compile_entry(summary);
    tl_time_instructions(plan, summary->number);
    compile_retirement(summary);
    if (summary->store_ticks)
        compile_store_backlog(summary);
    if (summary->has_target)
        compile_indirect(summary);
    if (summary->is_conditional)
        compile_conditional(summary);
    else
        compile_exit(summary, 0);
    *preamble =
        (tl_preamble){tl_warming_describe(summary), (uint32_t)(uintptr_t)tl_replay_lacks_code};
    return (uint32_t)(uintptr_t)(preamble + 1);
}

void tl_compile_block(tl_block_plan *plan, const tl_code_block *twin)
{
    tl_code_block *block = &plan->block;
    tl_trace_lay_out(plan);
    /* Code that can change may differ from its twin, which has yet to notice. */
    if (twin && !plan->is_volatile && twin->size.instructions == block->size.instructions) {
        block->replay = twin->replay;
        block->first_operation = twin->first_operation;
        return;
    }
    block->first_operation = operation_count;
    operation_count += block->size.instructions;
    tl_block_summary summary = tl_summarise_block(plan, block_count++);
    tl_costs_add_block(summary.number, block->first_operation, plan);
    tl_assembler_begin(&replay_cursor);
    block->replay = compile_timed_code(plan, &summary);
    tl_assembler_end();
}

void tl_compile_stop_sampling(void)
{
    tl_assembler_begin(&replay_cursor);
    tl_times_everything = true;
    tl_assembler_end();
}

bool tl_compile_warming(const uint8_t *record)
{
    tl_assembler_begin(&replay_cursor);
    bool is_compiled = tl_warming_compile(record);
    tl_times_everything |= !is_compiled;
    tl_assembler_end();
    return is_compiled;
}
