#include "translator/recover.h"

#include "translator/cache.h"
#include "translator/model/model.h"
#include "translator/model/trace.h"
#include "translator/paths/paths.h"
#include "translator/process.h"
#include "translator/trampolines.h"

static const uint8_t context_index[TL_REGISTERS] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

static bool within(uint64_t address, const void *start, const void *end)
{
    return address >= (uint64_t)start && address < (uint64_t)end;
}

/* Puts the registers in the thread, and returns the address at which they hold. A thread on its
 * way out of the cache has changed nothing yet, so it goes back to the jump that it left by. */
static uint64_t step_out_of_trampolines(tl_thread *thread, const mcontext_t *context)
{
    uint64_t at = (uint64_t)context->gregs[REG_RIP];
    if (within(at, (const void *)tl_trampoline_resume, tl_trampoline_resume_end))
        return thread->resume;
    if (!within(at, tl_trampoline_leave_saved, tl_trampoline_leave_end))
        for (size_t i = 0; i < TL_REGISTERS; i++)
            thread->registers[i] = (uint64_t)context->gregs[context_index[i]];
    if (within(at, tl_trampoline_leave, tl_trampoline_leave_end))
        return tl_cache.exits[thread->exit].jump;
    if (at >= TL_STUBS_START && at < TL_STUBS_END)
        return tl_cache.exits[(at - TL_STUBS_START) / TL_STUB_SIZE].jump;
    return at;
}

static void correct_counts(tl_thread *thread, const tl_code_block *block, const tl_mark *mark)
{
    uint64_t *correction = thread->correction.value;
    tl_block_size inherited = tl_cache.blocks[block->parent].total;
    correction[TL_EXACT_INSTRUCTIONS] += (uint64_t)inherited.instructions + mark->instructions;
    correction[TL_EXACT_BRANCHES] += (uint64_t)inherited.branches + mark->branches;
    if (mark->instructions == block->size.instructions)
        correction[TL_EXACT_SYSCALLS] += block->size.syscalls;
    if (mark->flags & TL_MARK_COUNTED) {
        correction[TL_EXACT_INSTRUCTIONS] -= block->total.instructions;
        correction[TL_EXACT_BRANCHES] -= block->total.branches;
        correction[TL_EXACT_SYSCALLS] -= block->total.syscalls;
    }
}

/* lahf puts the low flags in the second byte, and seto the overflow flag in the first. */
static void restore_flags(greg_t *flags, uint64_t saved)
{
    const uint64_t low = 0xd5, overflow = 0x800;
    *flags = (greg_t)(((uint64_t)*flags & ~(low | overflow)) | (saved >> 8 & low) |
                      (saved & 1 ? overflow : 0));
}

static uint64_t step_out_of_cache(tl_thread *thread, uint64_t code, greg_t *flags)
{
    const tl_code_block *block = tl_cache_block_at(code);
    const tl_mark *mark = tl_cache_mark_at(code);
    uint64_t *registers = thread->registers;
    if (mark->flags & TL_MARK_SPILLED)
        registers[mark->borrowed] = thread->spill;
    if ((mark->flags & TL_MARK_DISPLACED) && tl_trace_displaces(thread))
        registers[TL_R11] = thread->displaced;
    if (mark->flags & TL_MARK_SECOND_SPILL)
        registers[TL_R10] = thread->second_spill;
    if (mark->flags & TL_MARK_TRACING)
        registers[block->trace_register] = thread->trace_spill;
    if ((mark->flags & TL_MARK_UNRECORDED) && block->ends_in_atomic &&
        mark->instructions == block->size.instructions)
        tl_model_count_atomic(thread);
    if (mark->flags & TL_MARK_FLAGS)
        restore_flags(flags, thread->target);
    if (mark->flags & TL_MARK_POPPED)
        registers[TL_RSP] -= sizeof(uint64_t);
    if (mark->flags & TL_MARK_RETURNED)
        registers[TL_RCX] = mark->pc;
    if (mark->flags & TL_MARK_REPEATING)
        thread->rep_after += registers[TL_RCX];
    uint64_t pc = mark->flags & TL_MARK_TARGET ? thread->target : mark->pc;
    if (!block->is_quiet) {
        correct_counts(thread, block, mark);
        tl_paths_recover(thread, code, pc);
    }
    return pc;
}

void tl_recover(tl_thread *thread, mcontext_t *context)
{
    uint64_t at = step_out_of_trampolines(thread, context);
    if (at >= TL_CACHE_START && at < (uint64_t)tl_cache.cursor)
        at = step_out_of_cache(thread, at, &context->gregs[REG_EFL]);
    for (size_t i = 0; i < TL_REGISTERS; i++)
        context->gregs[context_index[i]] = (greg_t)thread->registers[i];
    context->gregs[REG_RIP] = (greg_t)at;
}
