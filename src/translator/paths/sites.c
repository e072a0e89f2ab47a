#include "translator/paths/sites.h"

#include "translator/model/trace.h"
#include "translator/paths/shadow.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"
#include "translator/writer.h"

enum { MAX_SITES = 1 << 22, SITES_IN_BLOCK = 4, FRAME = sizeof(tl_shadow_frame) };

#define CELL(field) ((int32_t)offsetof(tl_path_cell, field))
#define EDGE(field) ((int32_t)offsetof(tl_path_edge, field))
#define FRAME_FIELD(field) ((int32_t)offsetof(tl_shadow_frame, field))

tl_path_site *tl_path_sites;
static uint32_t site_count = 1;

static const tl_block_plan *plan; /* NULL unless the block is profiled */

/* An indirect branch's search of the hash table, for when its slot has another target's cell. */
static struct {
    uint32_t jump, found;
    tl_mark state;
} rare_search;

bool tl_sites_start(void)
{
    tl_path_sites = tl_reserve(MAX_SITES * sizeof *tl_path_sites);
    return tl_path_sites;
}

bool tl_sites_have_room(void)
{
    return site_count < MAX_SITES - SITES_IN_BLOCK;
}

const tl_path_site *tl_site_counting(uint32_t block)
{
    return &tl_path_sites[tl_cache.blocks[block].first_site];
}

const tl_path_site *tl_site_before(uint32_t block, uint64_t code)
{
    const tl_path_site *site = tl_site_counting(block);
    while (site[1].block == block && site[1].start <= code)
        site++;
    return site;
}

static tl_path_site *latest_site(void)
{
    return &tl_path_sites[site_count - 1];
}

static tl_path_site *add_site(tl_path_site site)
{
    site.block = tl_block_number(tl_current);
    site.start = tl_here();
    tl_path_sites[site_count++] = site;
    return latest_site();
}

static void take_slot(tl_path_site *site)
{
    tl_code_function *function = tl_current->function;
    if (function->unused < tl_site_slot_count(site))
        return;
    site->slot = (uint16_t)(function->slot_count - function->unused + 1);
    function->unused -= tl_site_slot_count(site);
}

static int32_t slot_offset(const tl_path_site *site)
{
    return (int32_t)(offsetof(tl_path_node, slots) + (site->slot - 1U) * sizeof(uint64_t));
}

static void put_leave(void)
{
    tl_put_exit(TL_EXIT_PATH, site_count - 1);
}

/* Leaves the cache if rcx is 0, or if `also` is taken. */
static void put_leave_if_zero(uint8_t *also)
{
    uint8_t *zero = tl_begin_skip(TL_SKIP_IF_RCX_ZERO), *other = tl_begin_skip(TL_SKIP_ALWAYS);
    tl_end_skip(zero);
    if (also)
        tl_end_skip(also);
    put_leave();
    tl_end_skip(other);
}

/* Sets rcx to 0 if the shadow stack is full. */
static void put_room_test(void)
{
    tl_assemble(TL_MOVZX_WORD, TL_RCX, tl_in_thread(TL_FIELD(shadow_top)));
}

/* Does as tl_tree_find_cell, and leaves the cell in r10. */
static void put_search(const tl_path_site *site)
{
    tl_put_load(TL_R10, TL_FIELD(shadow_top));
    if (tl_site_is_indirect(site))
        tl_put_load(TL_RCX, TL_FIELD(target));
    else
        tl_assemble_constant(TL_RCX, 0);
    tl_put_mix(FRAME_FIELD(node));
    tl_put_add_to_ecx((site_count - 1) * TL_SITE_SPREAD);
    tl_put_mix(FRAME_FIELD(node));
    TL_PUT("\x0f\xb7\xc9\x4c\x8d\x14\xcd"); /* movzwl %cx, %ecx; lea TABLE(,%rcx,8), %r10 */
    tl_put32((uint64_t)tl_cell_buckets - offsetof(tl_path_cell, next_in_bucket));

    uint32_t next_cell = tl_here();
    tl_assemble_load(TL_RCX, TL_R10, CELL(next_in_bucket));
    put_leave_if_zero(NULL);
    tl_assemble_move(TL_R10, TL_RCX);
    tl_assemble_constant(TL_RCX, site_count - 1);
    tl_put_mix(CELL(site));
    tl_patch(tl_put_jump_unless_rcx_zero(), next_cell);
    tl_put_load(TL_RCX, TL_FIELD(path));
    tl_put_mix(CELL(node));
    tl_patch(tl_put_jump_unless_rcx_zero(), next_cell);
    if (tl_site_is_indirect(site)) {
        tl_put_load(TL_RCX, TL_FIELD(target));
        tl_put_add_to_ecx(TL_TARGET_KEY(0));
        tl_put_mix(EDGE(target_key));
        tl_patch(tl_put_jump_unless_rcx_zero(), next_cell);
    }
}

/* Returns the offset from r10 at which it leaves the site's edge. An indirect branch's target is in
 * rcx. A call also checks that the shadow stack has room. */
static int32_t put_find_edge(const tl_path_site *site)
{
    _Static_assert(offsetof(tl_path_cell, own_edge) == 0, "a cell serves as its edge");
    bool is_call = site->kind == TL_SITE_CALL;
    uint8_t *full = NULL;
    if (site->slot && !tl_site_is_indirect(site)) {
        tl_put_load(TL_R10, TL_FIELD(path));
        if (is_call) {
            put_room_test();
            full = tl_begin_skip(TL_SKIP_IF_RCX_ZERO);
        }
        tl_assemble_load(TL_RCX, TL_R10, slot_offset(site) + EDGE(leads_to));
        put_leave_if_zero(full);
        return slot_offset(site);
    }
    if (!site->slot) {
        put_search(site);
        if (is_call) {
            put_room_test();
            put_leave_if_zero(NULL);
        }
        return 0;
    }
    tl_put_load(TL_R10, TL_FIELD(path));
    tl_assemble_addition(TL_R10, slot_offset(site));
    tl_put_add_to_ecx(TL_TARGET_KEY(0));
    tl_put_mix(EDGE(target_key));
    uint8_t *same = tl_begin_skip(TL_SKIP_IF_RCX_ZERO);
    rare_search.jump = tl_put_jump(TL_ALWAYS);
    const uint8_t *leave = tl_cursor;
    if (is_call)
        put_leave();
    tl_end_skip(same);
    rare_search.found = tl_here();
    rare_search.state = tl_state;
    if (is_call) {
        put_room_test();
        full = tl_begin_skip(TL_SKIP_IF_RCX_ZERO);
        full[-1] = (uint8_t)(leave - full);
    }
    return 0;
}

static void put_increment(int32_t offset)
{
    tl_assemble_load(TL_RCX, TL_R10, offset);
    tl_assemble_addition(TL_RCX, 1);
    tl_assemble_store(TL_RCX, TL_R10, offset);
}

static void borrow_r10(void)
{
    if (tl_state.flags & TL_MARK_SECOND_SPILL)
        return;
    tl_put_store(TL_R10, TL_FIELD(second_spill));
    tl_mark_set(TL_MARK_SECOND_SPILL);
}

static void give_back_r10(void)
{
    tl_put_load(TL_R10, TL_FIELD(second_spill));
    tl_mark_clear(TL_MARK_SECOND_SPILL);
}

void tl_sites_begin_block(const tl_block_plan *block_plan)
{
    plan = tl_is_profiling() && !tl_current->is_quiet ? block_plan : NULL;
    rare_search.jump = 0;
    tl_current->first_site = site_count;
}

/* The kind of the instruction that the block ends with. A PLT stub is part of what led to it. */
static tl_instruction_kind last_kind(void)
{
    size_t count = tl_current->size.instructions;
    if (plan->stub_from && plan->stub_from->kind == TL_CALL)
        return TL_CALL_INDIRECT;
    return count ? plan->instructions[count - 1].kind : TL_PLAIN;
}

bool tl_sites_follow_direct_call(void)
{
    return plan && last_kind() == TL_CALL;
}

void tl_put_path_count(void)
{
    bool has_rcx = tl_state.flags & TL_MARK_SPILLED;
    if (!plan || tl_current->defers || !tl_current->total.instructions ||
        (tl_state.flags & TL_MARK_PROFILED) || last_kind() == TL_CALL ||
        last_kind() == TL_CALL_INDIRECT || (last_kind() == TL_RETURN && !has_rcx))
        return;
    tl_path_site *site = add_site((tl_path_site){.kind = TL_SITE_COUNT});
    take_slot(site);
    if (site->slot) {
        site->earlier_counter = tl_current->function->last_counter;
        tl_current->function->last_counter = site_count - 1;
    }
    if (site->slot && !has_rcx) {
        tl_borrow(TL_R11); /* which programs use least */
        tl_put_load(TL_R11, TL_FIELD(path));
        tl_assemble(TL_WIDE | TL_UNARY, TL_AS_INC, tl_offset_from(TL_R11, slot_offset(site)));
        tl_mark_set(TL_MARK_PROFILED);
        tl_give_back();
        return;
    }
    if (!has_rcx)
        tl_borrow(TL_RCX);
    borrow_r10();
    if (site->slot)
        tl_put_load(TL_R10, TL_FIELD(path));
    else
        put_search(site);
    put_increment(site->slot ? slot_offset(site) : EDGE(runs));
    site->end = tl_here();
    tl_mark_set(TL_MARK_PROFILED);
    if (last_kind() != TL_RETURN)
        give_back_r10();
    if (!has_rcx)
        tl_give_back();
}

void tl_sites_note_branch(const tl_instruction *in)
{
    if (!plan)
        return;
    bool is_last = in == &plan->instructions[tl_current->size.instructions - 1];
    const tl_instruction *from = plan->stub_from ? plan->stub_from : in;
    tl_path_site site = {tl_profile_place(tl_current, from->pc),
                         tl_is_indirect(in->kind) ? 0 : in->target, .kind = TL_SITE_JUMP};
    if (from->kind == TL_CALL || from->kind == TL_CALL_INDIRECT) {
        site.kind = TL_SITE_CALL;
        /* A call that ends its function returns into the next, which needs a path of its own. */
        bool stays = tl_function_holds(tl_current->function, tl_next_pc(from));
        site.return_address = stays ? (uint32_t)tl_next_pc(from) : TL_NO_RETURN;
        site.counts_block = is_last;
    } else if (in->kind == TL_RETURN) {
        site.kind = TL_SITE_RETURN;
        site.return_address = (uint32_t)in->target;
    }
    add_site(site);
    tl_mark_set(TL_MARK_UNFOLLOWED);
}

/* The target is in ecx, and the shadow stack's top in r10. */
static void put_pop(const tl_path_site *site)
{
    int64_t popped = (int64_t)(site->return_address + sizeof(uint64_t));
    tl_put_mix(FRAME_FIELD(return_address));
    tl_assemble(TL_LEA, TL_RCX, tl_indexed(TL_RSP, TL_RCX, 1, -popped));
    tl_put_mix(FRAME_FIELD(address));
    uint8_t *matches = tl_begin_skip(TL_SKIP_IF_RCX_ZERO);
    put_leave();
    tl_end_skip(matches);
    tl_assemble_load(TL_RCX, TL_R10, FRAME_FIELD(node) - FRAME);
    tl_put_store(TL_RCX, TL_FIELD(path));
    tl_assemble_addition(TL_R10, -FRAME);
    tl_put_store(TL_R10, TL_FIELD(shadow_top));
}

static void put_enter(tl_path_site *site)
{
    take_slot(site);
    int32_t edge = put_find_edge(site);
    put_increment(edge + EDGE(runs));
    tl_mark_set(TL_MARK_CELL_COUNTED);
    tl_assemble_load(TL_RCX, TL_R10, edge + EDGE(leads_to));
    tl_put_store(TL_RCX, TL_FIELD(path));
    tl_put_load(TL_R10, TL_FIELD(shadow_top));
    if (site->kind == TL_SITE_JUMP) {
        tl_assemble_store(TL_RCX, TL_R10, FRAME_FIELD(node));
        return;
    }
    tl_assemble_addition(TL_R10, FRAME);
    tl_assemble_store(TL_RCX, TL_R10, FRAME_FIELD(node));
    tl_assemble_store(TL_RSP, TL_R10, FRAME_FIELD(address));
    tl_assemble(TL_WIDE | TL_MOV_IMMEDIATE, 0, tl_offset_from(TL_R10, FRAME_FIELD(return_address)));
    tl_put32(site->return_address);
    tl_put_store(TL_R10, TL_FIELD(shadow_top));
}

/* The path changes with one last store, so a signal finds it either changed or not. */
static void put_follow(tl_path_site *site)
{
    borrow_r10();
    if (site->kind == TL_SITE_RETURN) {
        tl_put_load(TL_R10, TL_FIELD(shadow_top));
        put_pop(site);
    } else {
        put_enter(site);
    }
    site->end = tl_here();
    tl_state.flags |= site->counts_block ? TL_MARK_PROFILED : 0;
    tl_mark_clear(TL_MARK_UNFOLLOWED | TL_MARK_CELL_COUNTED);
    if (tl_is_simulating()) {
        tl_put_load(TL_RCX, TL_FIELD(path));
        tl_assemble_load(TL_RCX, TL_RCX, offsetof(tl_path_node, simulated));
        tl_trace_put_account();
    }
    give_back_r10();
}

/* Most indirect jumps are a switch's. Returns the jump to take for a target in this function. */
static uint32_t put_if_inside(const tl_code_function *function)
{
    tl_put_add_to_ecx(0 - function->start);
    tl_assemble_addition(TL_RCX, -(int32_t)function->size);
    TL_PUT("\x48\x0f\xc9\x89\xc9"); /* bswap %rcx; mov %ecx, %ecx: what is left is the sign */
    uint32_t inside = tl_put_jump_unless_rcx_zero();
    tl_put_load(TL_RCX, TL_FIELD(target));
    return inside;
}

void tl_put_follow_indirect(void)
{
    if (!plan)
        return;
    tl_path_site *site = latest_site();
    bool may_be_switch = site->kind == TL_SITE_JUMP && tl_current->function->size &&
                         !plan->instructions[tl_current->size.instructions - 1].is_rip_relative;
    uint32_t inside = may_be_switch ? put_if_inside(tl_current->function) : 0;
    put_follow(site);
    if (inside)
        tl_patch(inside, tl_here());
    /* The stack has a return's target sooner, which matters when it is mispredicted. */
    if (site->kind == TL_SITE_RETURN && !site->return_address)
        tl_assemble_load(TL_RCX, TL_RSP, -(int64_t)sizeof(uint64_t));
    else
        tl_put_load(TL_RCX, TL_FIELD(target));
}

void tl_put_follow_direct(void)
{
    if (!plan)
        return;
    if (last_kind() != TL_CALL) {
        if (tl_function_holds(tl_current->function, plan->next))
            return;
        add_site((tl_path_site){plan->last_place, plan->next, .kind = TL_SITE_JUMP});
        tl_mark_set(TL_MARK_UNFOLLOWED);
    }
    tl_borrow(TL_RCX);
    if (tl_needs_counting())
        tl_put_count();
    put_follow(latest_site());
    tl_give_back();
}

void tl_sites_end_block(void)
{
    if (!rare_search.jump)
        return;
    tl_patch(rare_search.jump, tl_here());
    tl_state = rare_search.state;
    tl_mark_state();
    put_search(latest_site());
    tl_assemble_jump(TL_ALWAYS, rare_search.found);
}
