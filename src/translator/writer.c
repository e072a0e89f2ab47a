#include "translator/writer.h"

#include "translator/placement.h"
#include "translator/process.h"

tl_code_block *tl_current;
tl_mark tl_state;

void tl_begin_block(tl_code_block model)
{
    tl_current = &tl_cache.blocks[tl_cache.block_count++];
    *tl_current = model;
    tl_current->start = tl_here();
    tl_current->first_mark = tl_cache.mark_count;
    tl_state = (tl_mark){.pc = tl_current->pc};
    /* The first block serves quiet and counted code alike. */
    if (tl_is_simulating() && (!tl_current->is_quiet || tl_current == tl_cache.blocks))
        tl_state.flags = TL_MARK_DISPLACED;
    tl_mark_state();
}

void tl_mark_state(void)
{
    tl_state.code = tl_here();
    tl_cache.marks[tl_cache.mark_count++] = tl_state;
}

void tl_mark_set(unsigned flags)
{
    tl_state.flags = (tl_state.flags | flags) & TL_ALL_MARKS;
    tl_mark_state();
}

void tl_mark_clear(unsigned flags)
{
    tl_state.flags = tl_state.flags & ~flags & TL_ALL_MARKS;
    tl_mark_state();
}

void tl_mark_done(const tl_instruction *in, uint64_t next)
{
    tl_state.pc = next;
    tl_state.instructions++;
    if (tl_is_branch(in->kind))
        tl_state.branches++;
    tl_mark_state();
}

void tl_borrow(unsigned reg)
{
    tl_put_store(reg, TL_FIELD(spill));
    tl_state.borrowed = reg % TL_REGISTERS;
    tl_mark_set(TL_MARK_SPILLED);
}

void tl_give_back(void)
{
    tl_put_load(tl_state.borrowed, TL_FIELD(spill));
    tl_mark_clear(TL_MARK_SPILLED);
}

void tl_put_exit(tl_exit_kind kind, uint64_t pc)
{
    tl_add_exit(tl_put_jump(), kind, pc);
}

bool tl_needs_counting(void)
{
    return !tl_current->is_quiet && !tl_current->defers && tl_current->total.instructions &&
           !(tl_state.flags & TL_MARK_COUNTED) && !tl_randomises_placement();
}

void tl_put_count(void)
{
    uint32_t slot = TL_FIELD(slots) + 8 * tl_count_slot(tl_current->total);
    if (tl_state.flags & TL_MARK_SPILLED) {
        tl_put_load(TL_RCX, slot);
        TL_PUT("\x48\x8d\x49\x01"); /* lea 1(%rcx), %rcx */
        tl_put_store(TL_RCX, slot);
    } else {
        tl_put_increment(slot);
    }
    tl_mark_set(TL_MARK_COUNTED);
}
