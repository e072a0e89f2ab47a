/* What the data caches and the TLB hold. These run at every miss, so they are inline. */
#ifndef TL_TRANSLATOR_MODEL_CACHES_H
#define TL_TRANSLATOR_MODEL_CACHES_H

#include "translator/model/charge.h"

enum { TL_PAGE_LINE_BITS = TL_PAGE_BITS - TL_LINE_BITS, TL_USUAL_WAYS = 8 };

typedef struct {
    uint32_t ways, set_mask;
} tl_cache_shape;

extern tl_cache_shape tl_cache_shapes[TL_SIM_CACHES];

TL_INLINE tl_line *tl_way_of(tl_core *core, uint32_t hint)
{
    return &core->lines[hint / TL_HINT_STEP];
}

TL_INLINE tl_line *tl_hinted_way(tl_core *core, uint64_t line)
{
    return tl_way_of(core, core->line_hints[line % TL_LINE_HINTS]);
}

TL_INLINE uint32_t tl_least_recent(const tl_line *set, uint32_t ways)
{
    uint64_t least = set->eviction_order;
#pragma GCC unroll 8
    for (uint32_t way = 1; way < ways; way++)
        least = TL_MIN(least, set[way].eviction_order);
    return (uint32_t)least;
}

/* Makes the line's hint lead to it, and returns whether it was in L1 already. It can be only if a
 * line with the same low bits took its hint. That one was used later, so it is still there too. */
TL_INLINE bool tl_enter_l1(tl_core *core, uint64_t line)
{
    uint32_t ways = tl_cache_shapes[TL_SIM_L1D].ways;
    const tl_line *set = &core->lines[(line & tl_cache_shapes[TL_SIM_L1D].set_mask) * ways];
    uint16_t *hint = &core->line_hints[line % TL_LINE_HINTS];
    if (TL_UNLIKELY((tl_way_of(core, *hint)->line - line) % TL_LINE_HINTS == 0)) {
        for (const tl_line *held = set; held < set + ways; held++) {
            if (held->line == line) {
                *hint = (uint16_t)held->hint;
                return true;
            }
        }
    }
    uint32_t victim =
        ways == TL_USUAL_WAYS ? tl_least_recent(set, TL_USUAL_WAYS) : tl_least_recent(set, ways);
    *hint = (uint16_t)victim;
    tl_way_of(core, victim)->line = line;
    core->line_ready[victim / TL_HINT_STEP] = 0;
    return false;
}

TL_INLINE uint32_t *tl_outer_set(tl_core *core, size_t level, uint32_t tag)
{
    return core->outer_tags[level - TL_SIM_L2] +
           (size_t)(tag & tl_cache_shapes[level].set_mask) * tl_cache_shapes[level].ways;
}

/* As tl_enter_outer, with no branch for the host to mispredict. It reads the word before the set.
 * The vector register is the one that replay code keeps nothing in. */
TL_INLINE bool tl_enter_eight_ways(uint32_t *set, uint32_t tag)
{
    _Static_assert(TL_XMM_SPARE == 3, "xmm3");
    /* For each way, those up to it, which take their neighbour's tag. */
    static const _Alignas(16)
        int32_t moved[TL_USUAL_WAYS][TL_USUAL_WAYS] = {{-1},
                                                       {-1, -1},
                                                       {-1, -1, -1},
                                                       {-1, -1, -1, -1},
                                                       {-1, -1, -1, -1, -1},
                                                       {-1, -1, -1, -1, -1, -1},
                                                       {-1, -1, -1, -1, -1, -1, -1},
                                                       {-1, -1, -1, -1, -1, -1, -1, -1}};
    uint32_t low, high;
    __asm__(
        "movd %3, %%xmm3; pshufd $0, %%xmm3, %%xmm3; pcmpeqd (%2), %%xmm3; movmskps %%xmm3, %0\n"
        "movd %3, %%xmm3; pshufd $0, %%xmm3, %%xmm3; pcmpeqd 16(%2), %%xmm3; movmskps %%xmm3, %1"
        : "=&r"(low), "=r"(high)
        : "r"(set), "r"(tag)
        : "memory");
    uint32_t found = low | high << 4;
    __asm__ volatile(".irp at, 16, 0\n"
                     "movups \\at - 4(%0), %%xmm3; pxor \\at(%0), %%xmm3; pand \\at(%1), %%xmm3\n"
                     "pxor \\at(%0), %%xmm3; movaps %%xmm3, \\at(%0)\n"
                     ".endr"
                     :
                     : "r"(set), "r"(moved[__builtin_ctz(found | 1 << (TL_USUAL_WAYS - 1))])
                     : "memory");
    set[0] = tag;
    return found;
}

/* Moves the line to the front of its set. Returns whether it was there. */
TL_INLINE bool tl_enter_outer(tl_core *core, size_t level, uint32_t tag)
{
    uint32_t *set = tl_outer_set(core, level, tag), ways = tl_cache_shapes[level].ways;
    if (level == TL_SIM_L2 && ways == TL_USUAL_WAYS)
        return tl_enter_eight_ways(set, tag);
    for (uint32_t way = 0, moving = tag; way < ways; way++) {
        uint32_t held = set[way];
        set[way] = moving;
        if (held == tag)
            return true;
        moving = held;
    }
    return false;
}

/* Each level of the TLB holds the pages that entered it last, wherever they lie. */
TL_INLINE uint32_t tl_translate_page(tl_core *core, uint32_t operation, uint64_t page)
{
    uint32_t *entered = core->entered_tlb[page % TL_PAGE_SLOTS];
    /* The first level's misses are hard for the host to predict, so nothing branches on them. */
    uint32_t has_left = core->tlb_clocks[0] - entered[0] >= TL_TLB1_PAGES;
    core->tlb_clocks[0] += has_left;
    entered[0] += (core->tlb_clocks[0] - entered[0]) & -has_left;
    if (TL_LIKELY(((core->tlb_clocks[1] - entered[1]) & -has_left) < TL_TLB2_PAGES))
        return has_left * TL_TLB2_TICKS;
    entered[1] = ++core->tlb_clocks[1];
    tl_kernel_touch(core, operation, page);
    return TL_PAGE_WALK_TICKS;
}

/* Translates the address of a line in L1, and notes for how long its page will stay in the TLB. */
TL_INLINE uint32_t tl_translate_line(tl_core *core, uint32_t operation, uint32_t hint)
{
    uint64_t page = tl_way_of(core, hint)->line >> TL_PAGE_LINE_BITS;
    uint32_t ticks = tl_translate_page(core, operation, page);
    core->line_translated_until[hint / TL_HINT_STEP] =
        core->entered_tlb[page % TL_PAGE_SLOTS][0] + TL_TLB1_PAGES - 1;
    return ticks;
}

/* Sets go by virtual address, so an array fills them evenly wherever it starts. No tag is 0. */
TL_INLINE uint32_t tl_tag_of(uint64_t line)
{
    return (uint32_t)line | 1U << 31;
}

/* These count the misses of a line that the level before lacked. */
TL_INLINE bool tl_find_in_l2(tl_core *core, uint32_t operation, uint32_t tag)
{
    tl_charge(core, operation, TL_SIM_L1D_MISSES, 1);
    return tl_enter_outer(core, TL_SIM_L2, tag);
}

TL_INLINE tl_stall_cause tl_find_beyond_l2(tl_core *core, uint32_t operation, uint32_t tag)
{
    tl_charge(core, operation, TL_SIM_L2_MISSES, 1);
    if (tl_enter_outer(core, TL_SIM_LLC, tag))
        return TL_FROM_LLC;
    tl_charge(core, operation, TL_SIM_LLC_MISSES, 1);
    return TL_FROM_MEMORY;
}

TL_INLINE tl_stall_cause tl_find_outside(tl_core *core, uint32_t operation, uint64_t line)
{
    return tl_find_in_l2(core, operation, tl_tag_of(line))
               ? TL_FROM_L2
               : tl_find_beyond_l2(core, operation, tl_tag_of(line));
}

#endif
