/* What happens when an access misses L1: the TLB, the outer caches, the prefetcher and the bus. */
#include "translator/model/charge.h"

enum { FROM_L2, FROM_LLC, FROM_MEMORY };

/* A miss takes a level's latency, and holds the bus for a while. The time on the bus limits both
 * bandwidth and how many misses overlap. A prefetched line costs only that. */
static const struct {
    uint16_t latency, scattered, strided, streamed, written;
} levels[] = {
    [FROM_L2] = {12 * TL_CYCLE, 5 * TL_CYCLE / 2, 2 * TL_CYCLE, 2 * TL_CYCLE, 0},
    [FROM_LLC] = {48 * TL_CYCLE, 6 * TL_CYCLE, 5 * TL_CYCLE, 13 * TL_CYCLE / 4, 0},
    [FROM_MEMORY] = {400 * TL_CYCLE, 40 * TL_CYCLE, 27 * TL_CYCLE, 13 * TL_CYCLE, 7 * TL_CYCLE}};

enum { PAGE_LINE_BITS = TL_PAGE_BITS - TL_LINE_BITS };

typedef struct {
    uint32_t ways, set_mask;
} cache_shape;

static cache_shape shapes[TL_SIM_CACHES];

static uint32_t l1_line_count(void)
{
    return tl_processor->caches[TL_SIM_L1D].bytes / TL_SIM_LINE;
}

void tl_memory_start(tl_core *core)
{
    for (size_t level = TL_SIM_L1D; level < TL_SIM_CACHES; level++) {
        tl_sim_cache cache = tl_processor->caches[level];
        shapes[level] = (cache_shape){cache.ways, cache.bytes / TL_SIM_LINE / cache.ways - 1};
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
        memset(core->pages[page % TL_PAGE_SLOTS].entered_tlb, 0, sizeof core->pages->entered_tlb);
}

TL_INLINE tl_line *way_of(tl_core *core, uint32_t hint)
{
    return &core->lines[hint / TL_HINT_STEP];
}

TL_INLINE tl_line *hinted_way(tl_core *core, uint64_t line)
{
    return way_of(core, core->line_hints[line % TL_LINE_HINTS]);
}

TL_INLINE uint32_t least_recent(const tl_line *set, uint32_t ways)
{
    uint64_t least = set->eviction_order;
#pragma GCC unroll 8
    for (uint32_t way = 1; way < ways; way++)
        least = TL_MIN(least, set[way].eviction_order);
    return (uint32_t)least;
}

/* Makes the line's hint lead to it, and returns whether it was in L1 already. It can be only if a
 * line with the same low bits took its hint. That one was used later, so it is still there too. */
TL_INLINE bool enter_l1(tl_core *core, uint64_t line)
{
    enum { USUAL_WAYS = 8 };
    uint32_t ways = shapes[TL_SIM_L1D].ways;
    const tl_line *set = &core->lines[(line & shapes[TL_SIM_L1D].set_mask) * ways];
    uint16_t *hint = &core->line_hints[line % TL_LINE_HINTS];
    if (TL_UNLIKELY((way_of(core, *hint)->line - line) % TL_LINE_HINTS == 0)) {
        for (const tl_line *held = set; held < set + ways; held++) {
            if (held->line == line) {
                *hint = (uint16_t)held->hint;
                return true;
            }
        }
    }
    uint32_t victim = ways == USUAL_WAYS ? least_recent(set, USUAL_WAYS) : least_recent(set, ways);
    *hint = (uint16_t)victim;
    way_of(core, victim)->line = line;
    core->line_ready[victim / TL_HINT_STEP] = 0;
    return false;
}

/* Moves the line to the front of its set. Returns whether it was there. */
TL_INLINE bool enter_outer(tl_core *core, size_t level, uint32_t tag)
{
    cache_shape shape = shapes[level];
    uint32_t *set =
        core->outer_tags[level - TL_SIM_L2] + (size_t)(tag & shape.set_mask) * shape.ways;
    for (uint32_t way = 0, moving = tag; way < shape.ways; way++) {
        uint32_t held = set[way];
        set[way] = moving;
        if (held == tag)
            return true;
        moving = held;
    }
    return false;
}

/* Each level of the TLB holds the pages that entered it last, wherever they lie. */
TL_INLINE uint32_t translate(tl_core *core, uint32_t operation, uint64_t page)
{
    tl_page_state *state = &core->pages[page % TL_PAGE_SLOTS];
    /* The first level's misses are hard for the host to predict, so nothing branches on them. */
    uint32_t has_left = core->tlb_clocks[0] - state->entered_tlb[0] >= TL_TLB1_PAGES;
    core->tlb_clocks[0] += has_left;
    state->entered_tlb[0] += (core->tlb_clocks[0] - state->entered_tlb[0]) & -has_left;
    if (TL_LIKELY(((core->tlb_clocks[1] - state->entered_tlb[1]) & -has_left) < TL_TLB2_PAGES))
        return has_left * TL_TLB2_TICKS;
    state->entered_tlb[1] = ++core->tlb_clocks[1];
    tl_kernel_touch(core, operation, page);
    return TL_PAGE_WALK_TICKS;
}

/* Translates the address of a line in L1, and notes for how long its page will stay in the TLB. */
TL_INLINE uint32_t translate_line(tl_core *core, uint32_t operation, uint32_t hint)
{
    uint64_t page = way_of(core, hint)->line >> PAGE_LINE_BITS;
    uint32_t ticks = translate(core, operation, page);
    core->line_translated_until[hint / TL_HINT_STEP] =
        core->pages[page % TL_PAGE_SLOTS].entered_tlb[0] + TL_TLB1_PAGES - 1;
    return ticks;
}

/* Counts the misses of a line that L1 lacked, and returns the level that it came from. */
TL_INLINE size_t find_outside(tl_core *core, uint32_t operation, uint64_t line)
{
    /* Sets go by virtual address, so an array fills them evenly wherever it starts. No tag is 0. */
    uint32_t tag = (uint32_t)line | 1U << 31;
    tl_charge(core, operation, TL_SIM_L1D_MISSES, 1);
    if (enter_outer(core, TL_SIM_L2, tag))
        return FROM_L2;
    tl_charge(core, operation, TL_SIM_L2_MISSES, 1);
    if (enter_outer(core, TL_SIM_LLC, tag))
        return FROM_LLC;
    tl_charge(core, operation, TL_SIM_LLC_MISSES, 1);
    return FROM_MEMORY;
}

TL_INLINE bool follows_two_lines(tl_core *core, uint64_t line, uint64_t step)
{
    const tl_line *last = hinted_way(core, line - step),
                  *before = hinted_way(core, line - 2 * step);
    return (last->line == line - step) & (before->line == line - 2 * step) &
           (core->block_clock - last->last_use < TL_STREAM_BLOCKS);
}

/* Whether this instruction's last two misses were the same distance apart. */
TL_INLINE bool keeps_stride(tl_core *core, uint32_t operation, uint64_t address)
{
    tl_stride *last = &core->strides[operation % TL_STRIDE_SLOTS];
    int64_t stride = (int64_t)(address - last->address);
    bool is_kept = stride == last->stride && stride != 0 &&
                   (uint64_t)(stride + TL_LONGEST_STRIDE) <= 2 * TL_LONGEST_STRIDE;
    *last = (tl_stride){address, stride};
    return is_kept;
}

/* Lines that lie a large power of two apart share a few sets of L1, and arrive one after another.
 */
TL_INLINE uint32_t conflict_ticks(uint64_t stride, bool is_store)
{
    if (stride % (TL_PAGE / 4))
        return 0;
    return (stride % TL_PAGE ? TL_FEW_SETS_TICKS : TL_ONE_SET_TICKS) +
           (is_store ? TL_WRITE_BACK_TICKS : 0U);
}

/* Brings a line in, and returns when it arrives. The bus is booked from the front end's time, and
 * not the load's, or a load that waits for its address would hold up independent ones after it. */
TL_INLINE tl_moment fetch_line(tl_core *core, uint32_t operation, uint64_t line,
                               uint32_t low_address, bool is_store)
{
    uint32_t translation = translate_line(core, operation, core->line_hints[line % TL_LINE_HINTS]);
    size_t level = find_outside(core, operation, line);
    bool is_strided =
        keeps_stride(core, operation, line << TL_LINE_BITS | low_address % TL_SIM_LINE);
    uint32_t latency = TL_LOAD_TICKS, busy;
    if (tl_processor->prefetches &&
        (follows_two_lines(core, line, 1) || follows_two_lines(core, line, UINT64_MAX))) {
        busy = levels[level].streamed + (is_store ? levels[level].written : 0U);
    } else if (tl_processor->prefetches && is_strided) {
        busy = levels[level].strided;
    } else {
        busy = levels[level].scattered;
        latency = levels[level].latency + translation;
    }
    if (is_strided)
        busy =
            TL_MAX(busy, conflict_ticks((uint64_t)core->strides[operation % TL_STRIDE_SLOTS].stride,
                                        is_store));
    if (translation == TL_PAGE_WALK_TICKS)
        busy = TL_MAX(busy, TL_PAGE_WALK_BUSY_TICKS);
    tl_moments *at = &core->at;
    at->bus = TL_MAX(at->bus, at->registers[TL_XMM_FRONT]) + busy;
    return TL_MAX(at->bus, at->registers[TL_XMM_ISSUE] + latency);
}

uint32_t tl_load_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address)
{
    bool was_held = enter_l1(core, line);
    uint32_t hint = core->line_hints[line % TL_LINE_HINTS];
    if (was_held)
        return hint;
    tl_moment arrival = fetch_line(core, operation, line, low_address, false);
    core->line_ready[hint / TL_HINT_STEP] = arrival - TL_LOAD_TICKS;
    tl_stall(core, operation, TL_SIM_MEMORY_CYCLES,
             core->at.registers[TL_XMM_ISSUE] + TL_LOAD_TICKS, arrival);
    return hint;
}

/* Nothing waits for a store or a prefetch, until the queue of them is full. */
TL_INLINE uint32_t queue_line(tl_core *core, uint32_t operation, uint64_t line,
                              uint32_t low_address, bool is_store)
{
    bool was_held = enter_l1(core, line);
    uint32_t hint = core->line_hints[line % TL_LINE_HINTS];
    if (was_held)
        return hint;
    tl_moment arrival = fetch_line(core, operation, line, low_address, is_store);
    if (!is_store)
        core->line_ready[hint / TL_HINT_STEP] = arrival - TL_LOAD_TICKS;
    tl_stall(core, operation, TL_SIM_MEMORY_CYCLES, 0, core->at.bus - TL_STORE_QUEUE_TICKS);
    return hint;
}

uint32_t tl_store_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address)
{
    return queue_line(core, operation, line, low_address, true);
}

uint32_t tl_prefetch_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address)
{
    return queue_line(core, operation, line, low_address, false);
}

/* For a load that hits in L1, when the line's page may have left the TLB since it was last there.
 */
void tl_page_left_tlb(tl_core *core, uint32_t operation, uint64_t hint)
{
    uint32_t ticks = translate_line(core, operation, (uint32_t)hint);
    tl_moment *ready = &core->line_ready[hint / TL_HINT_STEP];
    tl_moment expected = TL_MAX(*ready, core->at.registers[TL_XMM_ISSUE]);
    *ready = expected + ticks;
}

/* A load that no one store covers waits for those that it overlaps to reach L1, and such loads do
 * not overlap each other. */
void tl_load_blocked(tl_core *core, TL_UNUSED uint32_t operation, uint64_t size,
                     uint32_t low_address)
{
    tl_moment latest = 0;
    for (uint32_t at = low_address; at < low_address + size; at++) {
        latest = TL_MAX(latest, core->store_shortfall[at] ? core->stored[at] : 0);
        core->store_shortfall[at] = 0;
    }
    if (latest + TL_BLOCKED_LOAD_TICKS <= core->at.registers[TL_XMM_ISSUE])
        return;
    core->stored[low_address] = TL_MAX(latest, core->at.blocked_load) + TL_BLOCKED_LOAD_TICKS;
    core->at.blocked_load =
        TL_MAX(core->at.blocked_load, core->at.registers[TL_XMM_FRONT]) + TL_BLOCKED_LOAD_TICKS;
}

/* Returns the ticks for which the range held the bus. Whole lines are written without being
 * read first, so a store costs no more than a load. */
static uint64_t stream(tl_core *core, uint32_t operation, uint64_t start, uint64_t size)
{
    uint64_t ticks = 0;
    for (uint64_t line = start >> TL_LINE_BITS; size && line << TL_LINE_BITS < start + size;
         line++) {
        core->block_clock++;
        if (hinted_way(core, line)->line != line && !enter_l1(core, line)) {
            translate_line(core, operation, core->line_hints[line % TL_LINE_HINTS]);
            ticks += levels[find_outside(core, operation, line)].streamed;
        }
        hinted_way(core, line)->last_use = core->block_clock;
    }
    return ticks;
}

void tl_repeat_ran(tl_core *core, uint32_t operation, const uint64_t *saved, uint32_t form)
{
    uint64_t turns = saved[0] - saved[3], size = turns * (form & TL_REP_SIZE), bus = 0;
    uint64_t work = form & TL_REP_COMPARES ? turns * TL_REP_COMPARE_TICKS
                                           : size * TL_CYCLE / TL_REP_BYTES_PER_CYCLE;
    /* Both ranges advance together, a page at a time. */
    for (uint64_t done = 0; done < size; done += TL_PAGE) {
        uint64_t part = TL_MIN(size - done, TL_PAGE), read = 0, written = 0;
        if (form & TL_REP_READS)
            read = stream(core, operation, saved[1] + done, part);
        if (form & (TL_REP_WRITES | TL_REP_COMPARES))
            written = stream(core, operation, saved[2] + done, part);
        bus += read + written;
        tl_memory_rewind_clock(core);
    }
    tl_stand_still(core, operation, TL_SIM_COMPUTE_CYCLES, TL_REP_START_TICKS + work);
    tl_stand_still(core, operation, TL_SIM_MEMORY_CYCLES, TL_MAX(bus, work) - work);
}

void tl_atomic_ran(tl_core *core, uint32_t operation)
{
    tl_charge(core, operation, TL_SIM_ATOMICS, 1);
}
