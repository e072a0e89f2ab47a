#include "translator/indirect.h"

#include "translator/model/trace.h"
#include "translator/paths/sites.h"
#include "translator/writer.h"

enum { FS_PREFIX = 0x64, SHORT_ADDRESS_PREFIX = 0x67 };

/* mov OPERAND, %rcx */
static void load_operand(const tl_instruction *in)
{
    if (in->is_far)
        tl_assemble_constant(TL_RCX, in->target);
    if (in->uses_fs)
        tl_put8(FS_PREFIX);
    if (in->has_short_address)
        tl_put8(SHORT_ADDRESS_PREFIX);
    if (in->is_rip_relative) {
        tl_assemble(TL_WIDE | TL_MOV, TL_RCX,
                    in->is_far ? tl_offset_from(TL_RCX, 0)
                               : tl_offset_from(TL_RIP, (int64_t)in->target));
        return;
    }
    tl_put8(0x48 | (in->rex & 3U));
    tl_put8(TL_MOV);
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
    if (in->kind == TL_CALL_INDIRECT)
        tl_put_push(tl_next_pc(in));
    else if (in->kind == TL_RETURN && in->target)
        tl_assemble_addition(TL_RSP, (int64_t)(in->target + sizeof(uint64_t)));
    tl_state.flags = (tl_state.flags & TL_ALL_MARKS & ~TL_MARK_POPPED) | TL_MARK_TARGET;
    tl_mark_done(in, 0);
}

static void put_lookup(void)
{
    const uint64_t *table = tl_current->is_quiet ? tl_quiet_targets : tl_counted_targets;
    tl_assemble(tl_current->is_quiet ? TL_MOVZX_BYTE : TL_MOVZX_WORD, TL_RCX,
                tl_in_register(TL_RCX));
    tl_assemble(TL_UNARY, TL_AS_JMP,
                tl_indexed(TL_NO_REGISTER, TL_RCX, sizeof *table, (int64_t)table));
}

/* Most indirect branches always go where they first went. This compares with a guess, which
 * tl_emit_guess fills in once the branch has run. */
static void put_guess(void)
{
    tl_assemble_addition(TL_RCX, -(int64_t)TL_CACHE_START); /* which is no target */
    uint32_t guess = tl_here() - (uint32_t)sizeof(uint32_t);
    uint8_t *after = tl_begin_skip(TL_SKIP_ALWAYS); /* until there is a guess */
    tl_put_load(TL_RCX, TL_FIELD(target));
    put_lookup();
    tl_end_skip(after);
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
    if (jump[0] == TL_SKIP_IF_RCX_ZERO)
        return false;
    if (tl_is_low(pc)) {
        exit[1].pc = pc;
        *(volatile uint32_t *)exit->pc = (uint32_t)-pc;
    }
    jump[0] = TL_SKIP_IF_RCX_ZERO;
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
    if (tl_is_low(tl_current->pc))
        tl_assemble_addition(TL_RCX, -(int64_t)tl_current->pc);
    else
        tl_put_add_to_ecx(0 - tl_current->pc);
    tl_current->mismatch = tl_put_jump_unless_rcx_zero();
    if (!tl_is_low(tl_current->pc)) { /* its high half is compared by itself */
        tl_assemble(TL_MOV, TL_RCX, tl_in_thread(TL_FIELD(target) + sizeof(uint32_t)));
        tl_put_add_to_ecx(0 - (tl_current->pc >> 32));
        tl_patch(tl_put_jump_unless_rcx_zero(), tl_current->mismatch - 1);
    }
    tl_state.flags &= TL_ALL_MARKS & ~TL_MARK_TARGET;
    tl_give_back();
}

void tl_emit_failed_lookup(void)
{
    tl_assembler_begin(&tl_cache.cursor);
    tl_begin_block((tl_code_block){.is_quiet = true});
    begin_lookup();
    /* This block outlasts the start of a second thread, so it goes through gs in any case. */
    tl_assemble(TL_WIDE | TL_MOV, TL_RCX, tl_offset_from(TL_GS, TL_FIELD(spill)));
    tl_mark_clear(TL_MARK_SPILLED);
    tl_put_exit(TL_EXIT_LOOKUP, 0);
    tl_assembler_end();
}
