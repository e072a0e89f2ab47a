#include "translator/model/caches.h"

tl_cache_shape tl_cache_shapes[TL_SIM_CACHES];

static uint32_t l1_line_count(void)
{
    return tl_processor->caches[TL_SIM_L1D].bytes / TL_SIM_LINE;
}

void tl_memory_start(tl_core *core)
{
    for (size_t level = TL_SIM_L1D; level < TL_SIM_CACHES; level++) {
        tl_sim_cache cache = tl_processor->caches[level];
        tl_cache_shapes[level] =
            (tl_cache_shape){cache.ways, cache.bytes / TL_SIM_LINE / cache.ways - 1};
    }
    for (uint32_t way = 0; way < l1_line_count(); way++)
        core->lines[way].hint = way * TL_HINT_STEP;
    core->tlb_clocks[0] = core->tlb_clocks[1] = TL_TLB2_PAGES;
}

void tl_memory_rewind_clock(tl_core *core)
{
    enum { STEP = 1 << 30 };
    if (core->block_clock < 2U * STEP)
        return;
    core->block_clock -= STEP;
    for (tl_line *held = core->lines; held < core->lines + l1_line_count(); held++)
        held->last_use -= TL_MIN(held->last_use, STEP);
}

void tl_memory_forget(tl_core *core, uint64_t start, uint64_t end)
{
    for (tl_line *held = core->lines; held < core->lines + l1_line_count(); held++)
        if ((held->line << TL_LINE_BITS) - start < end - start)
            *held = (tl_line){.hint = held->hint};
    /* As the kernel does, a long range flushes the whole TLB. */
    if (end - start > 32 * TL_PAGE) {
        core->tlb_clocks[0] += TL_TLB1_PAGES;
        core->tlb_clocks[1] += TL_TLB2_PAGES;
        return;
    }
    for (uint64_t page = start >> TL_PAGE_BITS; page < end >> TL_PAGE_BITS; page++)
        memset(core->entered_tlb[page % TL_PAGE_SLOTS], 0, sizeof *core->entered_tlb);
}
