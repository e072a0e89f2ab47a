#include "translator/paths/events.h"

#include "translator/paths/functions.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"
#include "translator/writer.h"

enum { MAX_SITES = 1 << 21 };

tl_branch_site *tl_branch_sites;
static uint32_t site_count;

bool tl_events_start(void)
{
    tl_branch_sites = tl_reserve(MAX_SITES * sizeof *tl_branch_sites);
    return tl_branch_sites;
}

bool tl_events_have_room(void)
{
    return site_count < MAX_SITES - TL_BLOCK_INSTRUCTIONS;
}

/* `call` is `in` itself, or else the call that led to a stub which ends with `in`. */
static uint32_t add_site(const tl_instruction *call, const tl_instruction *in)
{
    int32_t run = tl_cache.blocks[tl_current->parent].total.instructions + tl_state.instructions;
    int32_t on_clock = tl_state.flags & TL_MARK_CLOCKED ? tl_current->total.instructions : 0;
    tl_branch_sites[site_count] =
        (tl_branch_site){tl_profile_place(tl_current, call->pc), tl_next_pc(call), call->target,
                         run - on_clock, call == in ? in->kind : TL_CALL_INDIRECT};
    return site_count++;
}

/* A call and the PLT stub that it leads to make one event, where a block holds both. */
static bool calls_stub(const tl_instruction *call)
{
    return call->kind == TL_CALL && call[1].kind == TL_JUMP_INDIRECT && call[1].is_rip_relative &&
           !tl_is_function_entry(call->target);
}

static void give_back_rdx(void)
{
    tl_put_load(TL_RDX, TL_FIELD(event_spill));
    tl_mark_clear(TL_MARK_EVENT);
}

/* A switch statement in position-independent code ends `add %base, %reg; jmp *%reg`. */
static bool is_switch(const tl_instruction *in)
{
    enum { ADD = 0x01, REGISTER_FORM = 0xc0 };
    const tl_instruction *before = in - 1;
    return tl_state.instructions > 1 && in->bytes[in->modrm_at] >= REGISTER_FORM &&
           before->length == 3 && before->opcode == ADD && before->rex &&
           before->bytes[2] >= REGISTER_FORM &&
           (before->bytes[2] & 7) == (in->bytes[in->modrm_at] & 7);
}

static bool may_change_function(const tl_instruction *in)
{
    if (in->kind == TL_JUMP)
        return tl_is_function_entry(in->target);
    if (in->kind == TL_CALL)
        return tl_state.instructions == tl_current->weight.instructions || !calls_stub(in);
    return in->kind != TL_JUMP_INDIRECT || !is_switch(in);
}

void tl_put_event(const tl_instruction *in)
{
    _Static_assert(sizeof(tl_branch_event) == 32, "the offsets below");
    if (!tl_follows_calls() || tl_current->is_quiet || !may_change_function(in))
        return;
    bool is_indirect = tl_is_indirect(in->kind);
    if (!is_indirect)
        tl_borrow(TL_RCX);
    tl_put_store(TL_RDX, TL_FIELD(event_spill));
    tl_mark_set(TL_MARK_EVENT);
    tl_put_load(TL_RDX, TL_FIELD(event_cursor));
    if (is_indirect)
        TL_PUT("\x48\x89\x4a\x18"); /* mov %rcx, 24(%rdx) */
    TL_PUT("\xc7\x02");             /* movl $SITE, (%rdx) */
    tl_put32(add_site(tl_state.instructions > 1 && calls_stub(in - 1) ? in - 1 : in, in));
    if (tl_is_simulating())
        TL_PUT("\x44\x89\x5a\x04"); /* mov %r11d, 4(%rdx) */
    TL_PUT("\x48\x89\x62\x08");     /* mov %rsp, 8(%rdx) */
    tl_put_load(TL_RCX, TL_FIELD(instruction_clock));
    TL_PUT("\x48\x89\x4a\x10"); /* mov %rcx, 16(%rdx) */
    TL_PUT("\x48\x8d\x52\x20"); /* lea 32(%rdx), %rdx */
    tl_put_store(TL_RDX, TL_FIELD(event_cursor));
    TL_PUT("\x0f\xb7\xca"); /* movzwl %dx, %ecx */
    give_back_rdx();

    TL_PUT("\xe3\x02\xeb\x00"); /* jrcxz to the exit; jmp past it */
    uint8_t *after = tl_cache.cursor;
    uint32_t jump = tl_put_jump();
    tl_add_exit(jump, TL_EXIT_BUFFER_FULL, tl_here());
    after[-1] = (uint8_t)(tl_cache.cursor - after);
    if (is_indirect)
        tl_put_load(TL_RCX, TL_FIELD(target));
    else
        tl_give_back();
}
