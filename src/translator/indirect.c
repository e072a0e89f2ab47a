#include "translator/indirect.h"

#include "translator/model/trace.h"
#include "translator/paths/sites.h"
#include "translator/writer.h"

enum { JRCXZ = 0xe3 };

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
        tl_trace_target();
    } else if (in->target) {
        TL_PUT("\x48\x8b\x0c\x24"); /* mov (%rsp), %rcx */
    } else {
        TL_PUT("\x59"); /* pop %rcx */
        tl_mark_set(TL_MARK_POPPED);
    }
    tl_put_store(TL_RCX, TL_FIELD(target));
    if (in->kind == TL_CALL_INDIRECT) {
        tl_put_push(tl_next_pc(in));
    } else if (in->kind == TL_RETURN && in->target) {
        TL_PUT("\x48\x8d\xa4\x24"); /* lea BYTES(%rsp), %rsp */
        tl_put32(in->target + 8);
    }
    tl_state.flags = (tl_state.flags & TL_ALL_MARKS & ~TL_MARK_POPPED) | TL_MARK_TARGET;
    tl_mark_done(in, 0);
}

static void put_lookup(void)
{
    if (tl_current->is_quiet)
        TL_PUT("\x0f\xb6\xc9"); /* movzbl %cl, %ecx */
    else
        TL_PUT("\x0f\xb7\xc9"); /* movzwl %cx, %ecx */
    TL_PUT("\xff\x24\xcd");     /* jmp *TABLE(,%rcx,8) */
    tl_put32((uint64_t)(tl_current->is_quiet ? tl_quiet_targets : tl_counted_targets));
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
    tl_give_back();
    tl_put_exit(TL_EXIT_GUESS, guess);
    tl_mark_set(TL_MARK_SPILLED);
    tl_give_back();
    tl_put_exit(TL_EXIT_LINK, 0);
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

void tl_put_indirect(const tl_instruction *in)
{
    tl_borrow(TL_RCX);
    uint32_t start = tl_here();
    if (tl_needs_counting())
        tl_put_count();
    tl_put_path_count();
    if (tl_here() != start && in->kind != TL_RETURN && !in->is_rip_relative)
        tl_put_load(TL_RCX, TL_FIELD(spill)); /* the operand may use it */
    take_target(in);
    tl_sites_note_branch(in);
    tl_put_follow_indirect();
    if (tl_current->is_quiet)
        put_lookup();
    else
        put_guess();
}

static void begin_lookup(void)
{
    tl_state.borrowed = TL_RCX;
    tl_mark_set(TL_MARK_SPILLED | TL_MARK_TARGET);
}

void tl_put_target_check(void)
{
    begin_lookup();
    tl_put_load(TL_RCX, TL_FIELD(target));
    tl_current->mismatch = tl_put_unless_equal((uint32_t)tl_current->pc, tl_is_low(tl_current->pc));
    if (!tl_is_low(tl_current->pc)) {
        tl_put_load_high_half(TL_RCX, TL_FIELD(target));
        tl_patch(tl_put_unless_equal((uint32_t)(tl_current->pc >> 32), false),
                 tl_current->mismatch - 1);
    }
    tl_state.flags &= TL_ALL_MARKS & ~TL_MARK_TARGET;
    tl_give_back();
}

void tl_emit_failed_lookup(void)
{
    tl_begin_block((tl_code_block){.is_quiet = true});
    begin_lookup();
    TL_PUT("\x65\x48\x8b\x0c\x25"); /* mov %gs:spill, %rcx, whether or not there are threads */
    tl_put32(TL_FIELD(spill));
    tl_mark_clear(TL_MARK_SPILLED);
    tl_put_exit(TL_EXIT_LOOKUP, 0);
}
