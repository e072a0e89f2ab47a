/* Instructions are copied as they are wherever they can be. What is added around them leaves the
 * flags, the stack and the red zone as the program would have them: a call pushes the program's
 * own return address, so unwinding and longjmp need no help. */
#include "exact/translator/emit.h"

#include "exact/translator/encode.h"
#include "exact/translator/process.h"
#include "exact/translator/runtime.h"
#include "exact/translator/syscalls.h"

enum { JRCXZ = 0xe3 };

/* The program's state at the cursor. Each change to it is followed by mark(). */
static tl_mark state;
static tl_block *block;

static void mark(void)
{
    state.code = tl_here();
    tl_cache.marks[tl_cache.mark_count++] = state;
}

static void set(unsigned flags)
{
    state.flags |= (uint8_t)flags;
    mark();
}

static void clear(unsigned flags)
{
    state.flags &= (uint8_t)~flags;
    mark();
}

static void finish_instruction(const tl_instruction *in, uint64_t next)
{
    state.pc = next;
    state.done.instructions++;
    state.done.branches += tl_is_branch(in->kind);
    mark();
}

static void borrow(unsigned reg)
{
    tl_put_store(reg, TL_FIELD(spill));
    state.borrowed = (uint8_t)reg;
    set(TL_MARK_SPILLED);
}

static void give_back(void)
{
    tl_put_load(state.borrowed, TL_FIELD(spill));
    clear(TL_MARK_SPILLED);
}

static void put_exit(tl_exit_kind kind, uint64_t pc)
{
    tl_add_exit(tl_put_jump(), kind, pc);
}

/* With rcx borrowed it keeps the flags; otherwise they must be dead. */
static void add_one(uint32_t field, unsigned flag)
{
    if (state.flags & TL_MARK_SPILLED) {
        tl_put_load(TL_RCX, field);
        TL_PUT("\x48\x8d\x49\x01"); /* lea 1(%rcx), %rcx */
        tl_put_store(TL_RCX, field);
    } else {
        tl_put_increment(field);
    }
    set(flag);
}

static bool needs_counting(void)
{
    return !block->is_quiet && !block->defers && block->total.instructions &&
           !(state.flags & TL_MARK_COUNTED);
}

static void count(void)
{
    add_one(TL_FIELD(slots) + 8 * tl_count_slot(block->total), TL_MARK_COUNTED);
    if (tl_is_profiling())
        add_one(TL_FIELD(block_runs) + 8 * (uint32_t)(block - tl_cache.blocks), TL_MARK_PROFILED);
}

/* The instruction before which the flags are dead. One that cannot fault is better: a handler
 * would see the counter's flags. */
static const tl_instruction *find_dead_flags(const tl_plan *plan)
{
    const tl_instruction *found = NULL;
    for (size_t i = 0; i < block->weight.instructions; i++) {
        const tl_instruction *in = &plan->instructions[i];
        if (in->sets_flags && (!found || (found->may_fault && !in->may_fault)))
            found = in;
    }
    return found;
}

static void put_plain(const tl_instruction *in)
{
    if (in->is_far) {
        borrow(in->scratch);
        tl_put_constant(in->scratch, tl_next_pc(in));
    }
    uint8_t *copy = tl_cache.cursor;
    tl_put(in->bytes, in->length);
    if (in->is_far) /* the same displacement, from the scratch register in place of rip */
        copy[in->modrm_at] = (uint8_t)(0x80 | (copy[in->modrm_at] & 0x38) | (in->scratch & 7));
    else if (in->is_rip_relative)
        *(uint32_t *)(copy + in->displacement_at) = (uint32_t)in->target - tl_here();
    finish_instruction(in, tl_next_pc(in));
    if (in->is_far)
        give_back();
}

static void add_rcx_to(uint32_t field)
{
    borrow(TL_RDX);
    tl_put_load(TL_RDX, field);
    TL_PUT("\x48\x8d\x14\x0a"); /* lea (%rdx,%rcx), %rdx */
    tl_put_store(TL_RDX, field);
    state.flags ^= TL_MARK_REPEATING;
    mark();
    give_back();
}

static void put_repeat(const tl_instruction *in)
{
    add_rcx_to(TL_FIELD(rep_before));
    tl_put(in->bytes, in->length);
    if (in->kind == TL_REP)
        state.flags &= (uint8_t)~TL_MARK_REPEATING;
    finish_instruction(in, tl_next_pc(in));
    if (in->kind == TL_REP_UNTIL)
        add_rcx_to(TL_FIELD(rep_after));
}

static void put_conditional(const tl_instruction *in)
{
    tl_exit *exits = tl_add_exit(tl_put_jump_if(in->opcode & 15U), TL_EXIT_LINK, in->target);
    exits[0].is_conditional = true;
    finish_instruction(in, tl_next_pc(in));
    put_exit(TL_EXIT_LINK, tl_next_pc(in));
    if (block->defers)
        exits[0].parent = exits[1].parent = (uint32_t)(block - tl_cache.blocks);
}

static void put_loop(const tl_instruction *in)
{
    tl_put(in->bytes, in->length);
    uint8_t *after = tl_cache.cursor;
    finish_instruction(in, tl_next_pc(in));
    put_exit(TL_EXIT_LINK, tl_next_pc(in));
    after[-1] = (uint8_t)(tl_cache.cursor - after);
    state.pc = in->target;
    mark();
    put_exit(TL_EXIT_LINK, in->target);
}

/* mov OPERAND, %rcx */
static void load_operand(const tl_instruction *in)
{
    if (in->is_far)
        tl_put_constant(TL_RCX, in->target);
    if (in->uses_fs)
        tl_put8(0x64);
    if (in->has_short_address)
        tl_put8(0x67);
    if (in->is_far) {
        TL_PUT("\x48\x8b\x09"); /* mov (%rcx), %rcx */
        return;
    }
    if (in->is_rip_relative) {
        TL_PUT("\x48\x8b\x0d");
        tl_put32(in->target - tl_here() - sizeof(uint32_t));
        return;
    }
    tl_put8(0x48 | (in->rex & 3U));
    tl_put8(0x8b);
    tl_put8((in->bytes[in->modrm_at] & 0xc7U) | TL_RCX << 3);
    tl_put(in->bytes + in->modrm_at + 1, in->length - in->modrm_at - 1U);
}

static void take_target(const tl_instruction *in)
{
    if (in->kind != TL_RETURN) {
        load_operand(in);
    } else if (in->target) {
        TL_PUT("\x48\x8b\x0c\x24"); /* mov (%rsp), %rcx */
    } else {
        TL_PUT("\x59"); /* pop %rcx */
        set(TL_MARK_POPPED);
    }
    tl_put_store(TL_RCX, TL_FIELD(target));
    if (in->kind == TL_CALL_INDIRECT) {
        tl_put_push(tl_next_pc(in));
    } else if (in->kind == TL_RETURN && in->target) {
        TL_PUT("\x48\x8d\xa4\x24"); /* lea BYTES(%rsp), %rsp */
        tl_put32(in->target + 8);
    }
    state.flags = (uint8_t)((state.flags & ~TL_MARK_POPPED) | TL_MARK_TARGET);
    finish_instruction(in, 0);
}

/* Jumps through a table to a block that checks whether it is the target: see put_target_check. */
static void put_lookup(void)
{
    if (block->is_quiet)
        TL_PUT("\x0f\xb6\xc9"); /* movzbl %cl, %ecx */
    else
        TL_PUT("\x0f\xb7\xc9"); /* movzwl %cx, %ecx */
    TL_PUT("\xff\x24\xcd");     /* jmp *TABLE(,%rcx,8) */
    tl_put32((uint64_t)(block->is_quiet ? tl_quiet_targets : tl_counted_targets));
}

/* Most indirect branches always go where they first went. This compares with a guess, which
 * tl_emit_guess fills in once the branch has run. */
static void put_guess(void)
{
    TL_PUT("\x48\x8d\x89"); /* lea -GUESS(%rcx), %rcx */
    uint32_t guess = tl_here();
    tl_put32(-TL_CACHE_START); /* no target, so far */
    TL_PUT("\xeb\x00");        /* to become jrcxz */
    uint8_t *after = tl_cache.cursor;
    tl_put_load(TL_RCX, TL_FIELD(target));
    put_lookup();
    after[-1] = (uint8_t)(tl_cache.cursor - after);
    give_back();
    put_exit(TL_EXIT_GUESS, guess);
    set(TL_MARK_SPILLED);
    give_back();
    put_exit(TL_EXIT_LINK, 0);
}

/* Each store leaves code that is right, for other threads may be running it. */
bool tl_emit_guess(tl_exit *exit, uint64_t pc)
{
    volatile uint8_t *jump = (uint8_t *)exit->pc + sizeof(uint32_t);
    if (jump[0] == JRCXZ)
        return false;
    if (tl_is_low(pc)) {
        exit[1].pc = pc;
        *(volatile uint32_t *)exit->pc = (uint32_t)-pc;
    }
    jump[0] = JRCXZ;
    jump[1] = (uint8_t)(exit->jump + sizeof(uint32_t) - (uintptr_t)(jump + 2));
    return tl_is_low(pc);
}

static void put_indirect(const tl_instruction *in)
{
    borrow(TL_RCX);
    if (needs_counting()) {
        count();
        if (in->kind != TL_RETURN && !in->is_rip_relative)
            tl_put_load(TL_RCX, TL_FIELD(spill)); /* the operand may use it */
    }
    take_target(in);
    if (block->is_quiet)
        put_lookup();
    else
        put_guess();
}

static void begin_lookup(void)
{
    state.borrowed = TL_RCX;
    set(TL_MARK_SPILLED | TL_MARK_TARGET);
}

static void put_target_check(void)
{
    begin_lookup();
    tl_put_load(TL_RCX, TL_FIELD(target));
    block->mismatch = tl_put_unless_equal((uint32_t)block->pc, tl_is_low(block->pc));
    if (!tl_is_low(block->pc)) {
        tl_put_load(TL_RCX, TL_FIELD(target) + 4);
        tl_patch(tl_put_unless_equal((uint32_t)(block->pc >> 32), false), block->mismatch - 1);
    }
    state.flags &= (uint8_t)~TL_MARK_TARGET;
    give_back();
}

/* Code in writable memory is compared with what was translated, each time it runs. */
static void put_code_check(const tl_plan *plan)
{
    uint8_t code[TL_BLOCK_INSTRUCTIONS * sizeof plan->instructions->bytes];
    size_t size = 0;
    for (size_t i = 0; i < block->weight.instructions; size += plan->instructions[i++].length)
        memcpy(code + size, plan->instructions[i].bytes, plan->instructions[i].length);

    borrow(TL_RCX);
    uint32_t to_check = tl_put_jump(), changed = tl_here();
    give_back();
    put_exit(TL_EXIT_STALE, block->pc);
    tl_patch(to_check, tl_here());
    set(TL_MARK_SPILLED);
    size_t step = size < sizeof(uint32_t) ? 1 : sizeof(uint32_t);
    for (size_t next = 0; next < size; next += step) {
        size_t at = TL_MIN(next, size - step);
        uint32_t expected = 0;
        memcpy(&expected, code + at, step);
        tl_put_constant(TL_RCX, block->pc + at);
        if (step == 1)
            TL_PUT("\x0f\xb6\x09"); /* movzbl (%rcx), %ecx */
        else
            TL_PUT("\x8b\x09"); /* mov (%rcx), %ecx */
        tl_patch(tl_put_unless_equal(expected, false), changed);
    }
    give_back();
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
    if (state.done.instructions == 0 || !names_plain_syscall(in - 1))
        put_exit(TL_EXIT_SYSCALL, tl_next_pc(in));
    TL_PUT("\x0f\x05");
    state.flags |= TL_MARK_RETURNED;
    finish_instruction(in, tl_next_pc(in));
    tl_put_constant(TL_RCX, tl_next_pc(in));
    clear(TL_MARK_RETURNED);
}

/* Returns whether the code can run on past it. */
static bool put_instruction(const tl_instruction *in)
{
    switch (in->kind) {
    case TL_REP:
    case TL_REP_UNTIL:
        if (block->is_quiet)
            put_plain(in);
        else
            put_repeat(in);
        return true;
    case TL_CALL:
        tl_put_push(tl_next_pc(in));
        finish_instruction(in, in->target);
        return true;
    case TL_JUMP:
        finish_instruction(in, in->target);
        return true;
    case TL_SYSCALL:
        put_syscall(in);
        return true;
    case TL_JUMP_IF:
        put_conditional(in);
        return false;
    case TL_LOOP:
        put_loop(in);
        return false;
    case TL_JUMP_INDIRECT:
    case TL_CALL_INDIRECT:
    case TL_RETURN:
        put_indirect(in);
        return false;
    case TL_CPUID:
        put_exit(TL_EXIT_CPUID, tl_next_pc(in));
        return false;
    case TL_XGETBV:
        put_exit(TL_EXIT_XGETBV, tl_next_pc(in));
        return false;
    case TL_REQUEST:
        put_exit(TL_EXIT_REQUEST, tl_next_pc(in));
        return false;
    default:
        put_plain(in);
        return true;
    }
}

static void put_body(const tl_plan *plan)
{
    const tl_instruction *dead_flags = find_dead_flags(plan);
    size_t total = block->weight.instructions;
    bool borrows_rcx = total && tl_is_indirect(plan->instructions[total - 1].kind);
    if (needs_counting() && !dead_flags && !borrows_rcx) {
        borrow(TL_RCX);
        count();
        give_back();
    }
    for (const tl_instruction *in = plan->instructions; in < plan->instructions + total; in++) {
        if (in == dead_flags && needs_counting())
            count();
        if (!put_instruction(in))
            return;
    }
    put_exit(plan->exit, plan->next);
}

static void begin_block(tl_block model)
{
    block = &tl_cache.blocks[tl_cache.block_count++];
    *block = model;
    block->start = tl_here();
    block->first_mark = tl_cache.mark_count;
    state = (tl_mark){.pc = block->pc};
    mark();
}

tl_block *tl_emit_block(const tl_plan *plan, bool for_indirect)
{
    begin_block(plan->block);
    if (for_indirect)
        put_target_check();
    block->body = tl_here();
    if (plan->is_volatile)
        put_code_check(plan);
    put_body(plan);
    return block;
}

void tl_emit_failed_lookup(void)
{
    begin_block((tl_block){.is_quiet = true});
    begin_lookup();
    TL_PUT("\x65\x48\x8b\x0c\x25"); /* mov %gs:spill, %rcx, whether or not there are threads */
    tl_put32(TL_FIELD(spill));
    clear(TL_MARK_SPILLED);
    put_exit(TL_EXIT_LOOKUP, 0);
}
