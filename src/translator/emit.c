/* Instructions are copied as they are wherever they can be. What is added around them leaves the
 * flags, the stack and the red zone as the program would have them: a call pushes the program's
 * own return address, so unwinding and longjmp need no help. */
#include "translator/emit.h"

#include "translator/indirect.h"
#include "translator/model/trace.h"
#include "translator/paths/sites.h"
#include "translator/process.h"
#include "translator/runtime.h"
#include "translator/syscalls.h"
#include "translator/writer.h"

/* The instruction before which the flags are dead. One that cannot fault is better: a handler
 * would see the counter's flags. */
static const tl_instruction *find_dead_flags(const tl_block_plan *plan)
{
    const tl_instruction *found = NULL;
    for (size_t i = 0; i < tl_current->size.instructions; i++) {
        const tl_instruction *in = &plan->instructions[i];
        if (in->sets_flags && (!found || (found->may_fault && !in->may_fault)))
            found = in;
    }
    return found;
}

static void put_plain(const tl_instruction *in)
{
    if (in->is_far) {
        tl_borrow(in->scratch);
        tl_assemble_constant(in->scratch, tl_next_pc(in));
    }
    uint8_t *copy = tl_cursor;
    tl_put(in->bytes, in->length);
    if (in->is_far) /* the same displacement, from the scratch register in place of rip */
        copy[in->modrm_at] = (uint8_t)(0x80 | (copy[in->modrm_at] & 0x38) | (in->scratch & 7));
    else if (in->is_rip_relative)
        *(uint32_t *)(copy + in->displacement_at) = (uint32_t)in->target - tl_here();
    tl_mark_done(in, tl_next_pc(in));
    if (in->is_far)
        tl_give_back();
}

static void add_rcx_to(uint32_t field)
{
    tl_borrow(TL_RDX);
    tl_put_load(TL_RDX, field);
    TL_PUT("\x48\x8d\x14\x0a"); /* lea (%rdx,%rcx), %rdx */
    tl_put_store(TL_RDX, field);
    tl_state.flags ^= TL_MARK_REPEATING;
    tl_mark_state();
    tl_give_back();
}

static void put_repeat(const tl_instruction *in)
{
    add_rcx_to(TL_FIELD(rep_before));
    tl_put(in->bytes, in->length);
    if (in->kind == TL_REP)
        tl_state.flags &= TL_ALL_MARKS & ~TL_MARK_REPEATING;
    tl_mark_done(in, tl_next_pc(in));
    if (in->kind == TL_REP_UNTIL)
        add_rcx_to(TL_FIELD(rep_after));
}

/* Most conditional jumps to other functions are never taken, so the code that takes the call path
 * along is added only when one is. */
static void note_ways_out(const tl_block_plan *plan)
{
    tl_exit *end = tl_cache.exits + tl_cache.exit_count;
    for (tl_exit *exit = end - 2; exit < end && tl_is_profiling(); exit++)
        if (!tl_scan_may_stay(plan, exit->pc))
            exit->from = tl_block_number(tl_current);
}

static void put_conditional(const tl_instruction *in)
{
    tl_exit *exits = tl_add_exit(tl_put_jump(in->opcode & 15U), TL_EXIT_LINK, in->target);
    exits[0].is_conditional = true;
    tl_mark_done(in, tl_next_pc(in));
    tl_put_exit(TL_EXIT_LINK, tl_next_pc(in));
    if (tl_current->defers)
        exits[0].parent = exits[1].parent = tl_block_number(tl_current);
}

static void put_loop(const tl_instruction *in)
{
    tl_put(in->bytes, in->length);
    uint8_t *after = tl_cursor;
    tl_mark_done(in, tl_next_pc(in));
    tl_put_exit(TL_EXIT_LINK, tl_next_pc(in));
    tl_end_skip(after);
    tl_state.pc = in->target;
    tl_mark_state();
    tl_put_exit(TL_EXIT_LINK, in->target);
}

static void restore_flags(void)
{
    tl_put_load(TL_RAX, TL_FIELD(target));
    TL_PUT("\x04\x7f\x9e"); /* add $127, %al, which overflows if seto gave 1; sahf */
    tl_mark_clear(TL_MARK_FLAGS);
    tl_give_back();
}

static void put_comparisons(const tl_block_plan *plan, uint32_t changed)
{
    uint8_t code[TL_BLOCK_INSTRUCTIONS * sizeof plan->instructions->bytes];
    size_t size = 0;
    for (size_t i = 0; i < plan->block.size.instructions; size += plan->instructions[i++].length)
        memcpy(code + size, plan->instructions[i].bytes, plan->instructions[i].length);
    tl_assemble_constant(TL_RAX, plan->block.pc);
    for (unsigned at = 0, step; at < size; at += step) {
        /* Aligned, since the program may have turned alignment checks on. */
        step = (plan->block.pc + at) % 4 == 0 && size - at >= 4 ? 4 : 1;
        uint32_t bytes = 0;
        memcpy(&bytes, code + at, step);
        tl_assemble_sized(TL_IMMEDIATE, TL_AS_CMP, tl_offset_from(TL_RAX, at), step, bytes);
        tl_patch(tl_put_jump(TL_IF_UNEQUAL), changed);
    }
}

/* Code in writable memory is compared with what was translated, each time it runs. */
static void put_code_check(const tl_block_plan *plan)
{
    tl_borrow(TL_RAX);
    TL_PUT("\x9f\x0f\x90\xc0"); /* lahf; seto %al */
    tl_put_store(TL_RAX, TL_FIELD(target));
    tl_mark_set(TL_MARK_FLAGS);
    uint32_t to_check = tl_put_jump(TL_ALWAYS), changed = tl_here();
    restore_flags();
    tl_put_exit(TL_EXIT_STALE, plan->block.pc);
    tl_patch(to_check, tl_here());
    tl_mark_set(TL_MARK_SPILLED | TL_MARK_FLAGS);
    put_comparisons(plan, changed);
    restore_flags();
}

/* Whether the instruction before a system call names one that the translator need not see. */
static bool names_plain_syscall(const tl_instruction *in)
{
    if (in->length == 2 && memcmp(in->bytes, "\x31\xc0", 2) == 0) /* xor %eax, %eax */
        return !tl_syscall_is_watched(0);
    return in->bytes[0] == 0xb8 && !tl_syscall_is_watched(*(const uint32_t *)(in->bytes + 1));
}

static void put_syscall(const tl_instruction *in)
{
    if (tl_state.instructions == 0 || !names_plain_syscall(in - 1))
        tl_put_exit(TL_EXIT_SYSCALL, tl_next_pc(in));
    TL_PUT("\x0f\x05"); /* syscall */
    tl_state.flags |= TL_MARK_RETURNED;
    tl_mark_done(in, tl_next_pc(in));
    tl_trace_result();
    tl_assemble_constant(TL_RCX, tl_next_pc(in));
    tl_mark_clear(TL_MARK_RETURNED);
}

/* Returns whether the code can run on past it. */
static bool put_instruction(const tl_block_plan *plan, const tl_instruction *in)
{
    switch (in->kind) {
    case TL_REP:
    case TL_REP_UNTIL:
        if (tl_current->is_quiet || tl_randomises_placement())
            put_plain(in);
        else
            put_repeat(in);
        return true;
    case TL_CALL:
        tl_put_push(tl_next_pc(in));
        tl_mark_done(in, in->target);
        tl_sites_note_branch(in);
        return true;
    case TL_JUMP:
        tl_mark_done(in, in->target);
        return true;
    case TL_SYSCALL:
        put_syscall(in);
        return true;
    case TL_JUMP_IF:
        put_conditional(in);
        note_ways_out(plan);
        return false;
    case TL_LOOP:
        put_loop(in);
        note_ways_out(plan);
        return false;
    case TL_JUMP_INDIRECT:
    case TL_CALL_INDIRECT:
    case TL_RETURN:
        tl_put_indirect(in);
        return false;
    case TL_CPUID:
        tl_put_exit(TL_EXIT_CPUID, tl_next_pc(in));
        return false;
    case TL_XGETBV:
        tl_put_exit(TL_EXIT_XGETBV, tl_next_pc(in));
        return false;
    case TL_REQUEST:
        tl_put_exit(TL_EXIT_REQUEST, tl_next_pc(in));
        return false;
    default:
        put_plain(in);
        return true;
    }
}

static void put_body(const tl_block_plan *plan)
{
    const tl_instruction *dead_flags = find_dead_flags(plan);
    size_t total = tl_current->size.instructions;
    bool borrows_rcx = (total && tl_is_indirect(plan->instructions[total - 1].kind)) ||
                       tl_sites_follow_direct_call();
    tl_trace_open(plan);
    if (tl_needs_counting() && !dead_flags && !borrows_rcx) {
        tl_borrow(TL_RCX);
        tl_put_count();
        tl_put_path_count();
        tl_give_back();
    }
    for (size_t i = 0; i < total; i++) {
        if (&plan->instructions[i] == dead_flags && tl_needs_counting()) {
            tl_put_count();
            tl_put_path_count();
        }
        tl_trace_before(plan, i);
        if (!put_instruction(plan, &plan->instructions[i]))
            return;
        tl_trace_after(plan, i);
    }
    tl_put_follow_direct();
    tl_put_exit(plan->exit, plan->next);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 32 ^ value) * TL_MIXER;
}

/* Where a loop falls within a cache line can double its time, so an edit to unrelated code can look
 * like a regression. Given a seed, this puts each run of blocks at a random offset, so that two
 * programs can be timed over many placements with no relinking.
 *
 * The offset follows from the seed and the instructions, and not from any address. So with one
 * seed, the code that two programs share lies alike in both, and its luck cancels. */
static void place_block(const tl_block_plan *plan)
{
    if (!tl_randomises_placement() || tl_cache.blocks[tl_cache.block_count - 1].falls_through)
        return;
    uint64_t hash = mix(0, tl_process.appendix->placement_seed);
    for (size_t i = 0; i < plan->block.size.instructions; i++)
        hash = mix(mix(hash, plan->instructions[i].opcode), plan->instructions[i].length);
    uint64_t offset = mix(hash, 0) >> (64 - __builtin_ctzl(TL_HOST_LINE));
    tl_cursor += (offset - (uintptr_t)tl_cursor) % TL_HOST_LINE;
}

tl_code_block *tl_emit_block(const tl_block_plan *plan, bool for_indirect)
{
    tl_assembler_begin(&tl_cache.cursor);
    place_block(plan);
    tl_begin_block(plan->block);
    if (for_indirect)
        tl_put_target_check();
    tl_current->body = tl_here();
    if (plan->is_volatile)
        put_code_check(plan);
    tl_sites_begin_block(plan);
    put_body(plan);
    tl_sites_end_block();
    tl_assembler_end();
    return tl_current;
}
