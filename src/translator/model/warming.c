#include "translator/model/warming.h"

#include "translator/model/costs.h"
#include "translator/model/replay.h"
#include "translator/runtime.h"

enum { MOST_STEPS = 3 * TL_BLOCK_INSTRUCTIONS, LONGEST_CHAIN = 32, ROOM_TO_SPARE = 1 << 20 };

/* A look in L1, or else a call to one of replay.h's trampolines. */
typedef struct {
    tl_access access;
    uint32_t operation, trampoline, form;
    uint16_t saves_at;
} warming_step;

typedef struct {
    tl_block_summary summary;
    uint32_t step_count;
    warming_step steps[];
} block_description;

static warming_step noted[MOST_STEPS];
static uint32_t noted_count;

static bool has_same_registers(const tl_access *a, const tl_access *b)
{
    return a->base_at == b->base_at && a->index_at == b->index_at && a->scale == b->scale;
}

/* An address between two that are at most a line apart shares a line with one of them. */
static bool is_looked_up_already(const tl_access *access)
{
    int64_t below = TL_SIM_LINE + 1, above = TL_SIM_LINE + 1;
    for (const warming_step *step = noted + noted_count; step-- > noted && !step->trampoline;) {
        int64_t distance = step->access.displacement - access->displacement;
        if (has_same_registers(access, &step->access)) {
            above = distance >= 0 ? TL_MIN(above, distance) : above;
            below = distance <= 0 ? TL_MIN(below, -distance) : below;
        }
    }
    return below + above <= TL_SIM_LINE;
}

void tl_warming_note_look_up(const tl_access *access, uint32_t operation)
{
    if (!is_looked_up_already(access))
        noted[noted_count++] = (warming_step){.access = *access, .operation = operation};
}

void tl_warming_note_call(const char *trampoline, uint32_t operation, uint16_t saves_at,
                          uint32_t form)
{
    noted[noted_count++] = (warming_step){.operation = operation,
                                          .trampoline = (uint32_t)(uintptr_t)trampoline,
                                          .form = form,
                                          .saves_at = saves_at};
}

uint32_t tl_warming_describe(const tl_block_summary *summary)
{
    uint32_t count = noted_count;
    noted_count = 0;
    if (tl_times_everything)
        return 0;
    block_description *block = (block_description *)(((uintptr_t)tl_rare_cursor + 7) & ~7UL);
    block->summary = *summary;
    block->step_count = count;
    memcpy(block->steps, noted, count * sizeof *noted);
    tl_rare_cursor = (uint8_t *)(block->steps + count);
    return (uint32_t)(uintptr_t)block;
}

static void compile_look_up(const warming_step *step)
{
    const tl_access *access = &step->access;
    uint64_t line = (uint64_t)access->displacement >> TL_LINE_BITS;
    bool is_fixed =
        access->base == TL_NO_REGISTER && access->index == TL_NO_REGISTER && line <= INT32_MAX;
    if (is_fixed) {
        tl_assemble_follow_fixed_hint((uint32_t)line);
    } else {
        tl_assemble_address(access);
        tl_assemble_follow_hint();
    }
    tl_rare_begin(TL_IF_UNEQUAL);
    if (is_fixed)
        tl_assemble_constant(TL_RAX, line);
    tl_assemble_move(TL_RDX, TL_RAX);
    tl_assemble_move(TL_RDI, TL_RBX);
    tl_assemble_constant(TL_RSI, step->operation);
    tl_assemble_call((const void *)tl_missed_in_gap);
    tl_assemble(TL_MOV, TL_RDX, tl_in_register(TL_RAX));
    tl_rare_end();
    tl_assemble_use_line();
}

/* Adds the block's mean to r14, and the whole ticks that this makes to the profile. */
static void compile_cost(const tl_block_summary *summary)
{
    tl_operand mean = TL_IN_CORE(blocks[summary->number].estimate.mean);
    if (tl_operation_costs)
        tl_assemble_move(TL_RCX, TL_R14);
    tl_assemble(TL_WIDE | TL_ADD, TL_R14, mean);
    if (!tl_operation_costs)
        return;
    tl_assemble_move(TL_RAX, TL_R14);
    tl_assemble_with(TL_WIDE | TL_SHIFT, TL_AS_SHR, tl_in_register(TL_RAX), TL_MEAN_BITS);
    tl_assemble_with(TL_WIDE | TL_SHIFT, TL_AS_SHR, tl_in_register(TL_RCX), TL_MEAN_BITS);
    tl_assemble(TL_WIDE | TL_SUB, TL_RAX, tl_in_register(TL_RCX));
    tl_block_profile_ticks(summary);
}

static void compile_countdown(const tl_block_summary *summary)
{
    tl_assemble(TL_UNARY, TL_AS_DEC, TL_IN_CORE(blocks[summary->number].countdown));
    tl_rare_begin(TL_IF_NEGATIVE);
    tl_assemble(TL_WIDE | TL_LEA, TL_RAX, TL_IN_CORE(blocks[summary->number]));
    tl_assemble_trampoline(tl_replay_countdown_ended, summary->last_operation);
    tl_rare_end();
}

static void compile_body(const block_description *block)
{
    const tl_block_summary *summary = &block->summary;
    if (summary->can_stop)
        tl_block_check_stop();
    tl_block_fetch(summary);
    compile_cost(summary);
    for (const warming_step *step = block->steps; step < block->steps + block->step_count; step++) {
        if (step->trampoline)
            tl_assemble_record_call((const char *)(uintptr_t)step->trampoline, step->operation,
                                    step->saves_at, step->form);
        else
            compile_look_up(step);
    }
    if (summary->can_stop || summary->is_conditional)
        compile_countdown(summary);
}

static void compile_dispatch(void)
{
    tl_assemble(TL_MOV, TL_RAX, tl_offset_from(TL_RBP, 0));
    tl_assemble(TL_MOV, TL_RAX, tl_offset_from(TL_RAX, -(int64_t)sizeof(uint32_t)));
    tl_assemble(TL_UNARY, TL_AS_JMP, tl_in_register(TL_RAX));
}

static uint32_t code_of(const uint8_t *record)
{
    return *(const uint32_t *)record;
}

static const block_description *describe(const uint8_t *record)
{
    return (const block_description *)(uintptr_t)tl_preamble_of(code_of(record))->description;
}

/* Blocks that run on into each other. Other threads may use them only once all are complete. */
typedef struct {
    uint32_t count;
    uint32_t timed[LONGEST_CHAIN], warming[LONGEST_CHAIN];
} block_chain;

/* Returns 0 if the record has no warming code yet. */
static uint32_t find_code(const block_chain *chain, const uint8_t *record)
{
    for (uint32_t i = 0; i < chain->count; i++)
        if (chain->timed[i] == code_of(record))
            return chain->warming[i];
    uint32_t code = tl_preamble_of(code_of(record))->warming;
    return code == (uint32_t)(uintptr_t)tl_replay_lacks_code ? 0 : code;
}

/* Returns whether the code runs on into that of the next record, which has yet to be compiled. */
static bool compile_link(const block_chain *chain, const uint8_t *next)
{
    uint32_t code = find_code(chain, next);
    if (!code && (!describe(next) || chain->count == LONGEST_CHAIN)) {
        compile_dispatch();
        return false;
    }
    tl_assemble_sized(TL_IMMEDIATE, TL_AS_CMP, tl_offset_from(TL_RBP, 0), sizeof code,
                      code_of(next));
    if (code) {
        tl_assemble_jump(TL_IF_EQUAL, code);
        compile_dispatch();
        return false;
    }
    tl_rare_begin(TL_IF_UNEQUAL);
    compile_dispatch();
    tl_swap_cursors();
    return true;
}

bool tl_warming_compile(const uint8_t *record)
{
    block_chain chain = {0};
    if (find_code(&chain, record)) /* by another thread, just now */
        return true;
    if (!describe(record) || !tl_replay_code_fits(ROOM_TO_SPARE))
        return false;
    do {
        const tl_block_summary *summary = &describe(record)->summary;
        chain.timed[chain.count] = code_of(record);
        chain.warming[chain.count++] = tl_here();
        compile_body(describe(record));
        tl_assemble_addition(TL_RBP, summary->record_size);
        record += summary->record_size;
    } while (compile_link(&chain, record));
    for (uint32_t i = 0; i < chain.count; i++)
        __atomic_store_n(&tl_preamble_of(chain.timed[i])->warming, chain.warming[i],
                         __ATOMIC_RELEASE);
    return true;
}
