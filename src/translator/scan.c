#include "translator/scan.h"

#include "translator/model/trace.h"
#include "translator/paths/functions.h"
#include "translator/pauses.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/regions.h"
#include "translator/runtime.h"
#include "translator/zydis.h"

#define VSYSCALL_PAGE 0xffffffffff600000UL

enum { REJOIN_LENGTH = 8 };

/* An instruction may straddle two regions. */
static size_t room_at(const tl_region *region, uint64_t pc, tl_block_plan *plan)
{
    size_t room = region->end - pc;
    tl_region *next = room < ZYDIS_MAX_INSTRUCTION_LENGTH ? tl_code_at(region->end) : NULL;
    if (!next)
        return room;
    next->is_translated = true;
    if (plan->block.size.instructions == 0)
        plan->is_volatile |= tl_region_is_volatile(next);
    else if (tl_region_is_volatile(next) && !plan->is_volatile)
        return room;
    return next->end - pc;
}

static void include(tl_block_plan *plan, const tl_instruction *in)
{
    tl_code_block *block = &plan->block;
    block->size.instructions++;
    block->size.branches += tl_is_branch(in->kind);
    block->size.syscalls = in->kind == TL_SYSCALL;
    block->low = TL_MIN(block->low, in->pc);
    block->high = TL_MAX(block->high, tl_next_pc(in));
    plan->next = in->kind == TL_JUMP || in->kind == TL_CALL ? in->target : tl_next_pc(in);
    plan->last_place = tl_profile_place(block, in->pc);
    if (in->hints && !block->is_quiet)
        tl_hint(in->hints);
}

bool tl_scan_may_stay(const tl_block_plan *plan, uint64_t pc)
{
    return !plan->block.function || tl_function_holds(plan->block.function, pc);
}

/* Whether the block has come to a PLT stub, and can hold the whole of it. */
static bool can_take_stub(const tl_block_plan *plan)
{
    return !tl_is_simulating() && plan->block.size.instructions + 2 <= TL_BLOCK_INSTRUCTIONS &&
           plan->block.size.branches < TL_BLOCK_BRANCHES && tl_is_plt_stub(plan->next);
}

static bool goes_on(tl_block_plan *plan, const tl_region *region, const tl_instruction *in)
{
    /* In code that can change, a store may rewrite the very next instruction. */
    if (plan->block.size.instructions == TL_BLOCK_INSTRUCTIONS ||
        (plan->is_volatile && (in->may_store || tl_is_branch(in->kind))) ||
        plan->next < region->start || plan->next >= region->end)
        return false;
    /* Costs reach call paths a block at a time. */
    if (plan->block.function && !plan->stub_from &&
        (in->kind == TL_CALL || !tl_scan_may_stay(plan, plan->next))) {
        if ((in->kind == TL_JUMP || in->kind == TL_CALL) && can_take_stub(plan))
            plan->stub_from = in;
        return plan->stub_from;
    }
    if (in->kind == TL_JUMP || in->kind == TL_CALL)
        return plan->next != plan->block.pc && plan->block.size.branches < TL_BLOCK_BRANCHES;
    return in->kind <= TL_REP_UNTIL;
}

/* Returns the first instruction that it could not take, if any. */
static const tl_instruction *gather(tl_block_plan *plan, const tl_region *region)
{
    bool is_simulated = tl_is_simulating() && !plan->block.is_quiet;
    unsigned used_registers = 0;
    for (size_t i = 0;; i++) {
        tl_instruction *in = &plan->instructions[i];
        tl_operation *operation = is_simulated ? &plan->operations[i] : NULL;
        plan->exit = tl_pause_exit_at(region, plan->next, plan->block.is_quiet);
        if (plan->exit != TL_EXIT_LINK)
            return NULL;
        size_t room = room_at(region, plan->next, plan);
        tl_decode(plan->next, room, plan->is_volatile, in, operation);
        if (in->kind >= TL_TRUNCATED)
            return in;
        used_registers |= operation ? operation->uses : 0;
        if (!tl_trace_has_register(used_registers))
            return NULL;
        include(plan, in);
        /* Long code that is entered in two places would otherwise fill the simulated L1I twice. */
        if (is_simulated && i >= REJOIN_LENGTH && tl_cache_has(plan->next))
            return NULL;
        /* A locked instruction comes last, so that a signal cannot keep it from being counted. */
        if (!goes_on(plan, region, in) || (operation && operation->is_atomic))
            return NULL;
    }
}

bool tl_scan(uint64_t pc, bool is_quiet, tl_block_plan *plan)
{
    tl_region *region = tl_code_at(pc);
    if (!region) {
        if (tl_page_down(pc) == VSYSCALL_PAGE)
            tl_refuse("calls the obsolete vsyscall page; link it with a newer C library");
        return false;
    }
    region->is_translated = true;
    plan->block = (tl_code_block){.pc = pc,
                                  .low = pc,
                                  .high = pc + 1,
                                  .bias = region->bias,
                                  .module = region->module,
                                  .is_quiet = is_quiet};
    if (!is_quiet && (tl_is_profiling() || tl_is_simulating()))
        plan->block.function = tl_function_at(pc);
    plan->next = pc;
    plan->stub_from = NULL;
    plan->is_volatile = tl_region_is_volatile(region);

    tl_zydis_enter();
    const tl_instruction *obstacle = gather(plan, region);
    tl_zydis_leave();
    /* An obstacle further on matters only if the program gets there. */
    if (obstacle != plan->instructions)
        return true;
    if (obstacle->kind == TL_UNSUPPORTED)
        tl_refuse(obstacle->why);
    return false;
}
