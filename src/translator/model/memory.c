/* What happens when an access misses L1: its latency, the prefetcher and the bus. */
#include "translator/model/caches.h"

/* A miss takes a level's latency, and holds the bus for a while. The time on the bus limits both
 * bandwidth and how many misses overlap. A prefetched line costs only that. */
static const struct {
    uint16_t latency;
    uint16_t scattered, strided, streamed; /* its time on the bus, by the pattern of misses */
    uint16_t written;                      /* added for a streamed store */
} levels[] = {
    [TL_FROM_L2] = {12 * TL_CYCLE, 5 * TL_CYCLE / 2, 2 * TL_CYCLE, 2 * TL_CYCLE, 0},
    [TL_FROM_LLC] = {48 * TL_CYCLE, 6 * TL_CYCLE, 5 * TL_CYCLE, 13 * TL_CYCLE / 4, 0},
    [TL_FROM_MEMORY] = {400 * TL_CYCLE, 40 * TL_CYCLE, 27 * TL_CYCLE, 13 * TL_CYCLE, 7 * TL_CYCLE}};

TL_INLINE bool follows_two_lines(tl_core *core, uint64_t line, uint64_t step)
{
    const tl_line *last = tl_hinted_way(core, line - step),
                  *before = tl_hinted_way(core, line - 2 * step);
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

/* Lines that lie a large power of two apart share a few sets of L1, and arrive one at a time. */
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
                               uint32_t low_address, tl_stall_cause level, bool is_store)
{
    uint32_t translation =
        tl_translate_line(core, operation, core->line_hints[line % TL_LINE_HINTS]);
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
    uint64_t stride = (uint64_t)core->strides[operation % TL_STRIDE_SLOTS].stride;
    if (is_strided)
        busy = TL_MAX(busy, conflict_ticks(stride, is_store));
    if (translation == TL_PAGE_WALK_TICKS)
        busy = TL_MAX(busy, TL_PAGE_WALK_BUSY_TICKS);
    tl_moments *at = &core->at;
    at->bus = TL_MAX(at->bus, at->registers[TL_XMM_FRONT]) + busy;
    return TL_MAX(at->bus, at->registers[TL_XMM_ISSUE] + latency);
}

typedef enum { LOAD, STORE, PREFETCH } access_kind;

TL_INLINE uint32_t serve_miss(tl_core *core, uint32_t operation, uint64_t line,
                              uint32_t low_address, access_kind kind)
{
    bool was_held = tl_enter_l1(core, line);
    uint32_t hint = core->line_hints[line % TL_LINE_HINTS];
    if (was_held)
        return hint;
    tl_stall_cause level = tl_find_outside(core, operation, line);
    tl_moment arrival = fetch_line(core, operation, line, low_address, level, kind == STORE);
    if (kind != STORE)
        core->line_ready[hint / TL_HINT_STEP] = arrival - TL_LOAD_TICKS;
    if (kind == LOAD)
        tl_stall(core, operation, level, core->at.registers[TL_XMM_ISSUE] + TL_LOAD_TICKS, arrival);
    else /* Nothing waits for a store or a prefetch, until the queue of them is full. */
        tl_stall(core, operation, level, 0, core->at.bus - TL_STORE_QUEUE_TICKS);
    return hint;
}

uint32_t tl_load_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address)
{
    return serve_miss(core, operation, line, low_address, LOAD);
}

uint32_t tl_store_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address)
{
    return serve_miss(core, operation, line, low_address, STORE);
}

uint32_t tl_prefetch_missed(tl_core *core, uint32_t operation, uint64_t line, uint32_t low_address)
{
    return serve_miss(core, operation, line, low_address, PREFETCH);
}

void tl_memory_catch_up(tl_core *core)
{
    if (core->late_tag)
        core->is_late_stall_stale |=
            tl_estimate_stalls(core, core->late_operation,
                               tl_find_beyond_l2(core, core->late_operation, core->late_tag), 1);
    core->late_tag = 0;
}

/* The last level's tags are seldom in the host's own caches, so they are read one miss late. */
static TL_NOINLINE void leave_for_later(tl_core *core, uint32_t operation, uint32_t tag)
{
    const uint32_t *set = tl_outer_set(core, TL_SIM_LLC, tag);
    __builtin_prefetch(set);
    __builtin_prefetch(set + tl_cache_shapes[TL_SIM_LLC].ways - 1);
    tl_memory_catch_up(core);
    /* Only here, so that it makes no difference when else the core has caught up. */
    if (core->is_late_stall_stale)
        tl_sampling_end_gap(core);
    core->is_late_stall_stale = false;
    core->late_tag = tag;
    core->late_operation = operation;
}

uint32_t tl_missed_in_gap(tl_core *core, uint32_t operation, uint64_t line)
{
    bool was_held = tl_enter_l1(core, line);
    uint32_t hint = core->line_hints[line % TL_LINE_HINTS];
    if (was_held)
        return hint;
    tl_kernel_touch(core, operation, line >> TL_PAGE_LINE_BITS);
    if (!tl_find_in_l2(core, operation, tl_tag_of(line)))
        leave_for_later(core, operation, tl_tag_of(line));
    else if (tl_estimate_stalls(core, operation, TL_FROM_L2, 1))
        tl_sampling_end_gap(core);
    return hint;
}

/* For a load that hits in L1, when the line's page may have left the TLB. */
void tl_page_left_tlb(tl_core *core, uint32_t operation, uint64_t block_and_hint)
{
    uint32_t hint = (uint16_t)block_and_hint, ticks = tl_translate_line(core, operation, hint);
    tl_moment *ready = &core->line_ready[hint / TL_HINT_STEP];
    tl_moment expected = TL_MAX(*ready, core->at.registers[TL_XMM_ISSUE]);
    *ready = expected + ticks;
    if (ticks)
        tl_stall_on_hit(core, operation, block_and_hint >> TL_BLOCK_SHIFT, expected + TL_LOAD_TICKS,
                        *ready + TL_LOAD_TICKS);
}

/* A load that no one store covers waits for those that it overlaps to reach L1, and such loads do
 * not overlap each other. */
void tl_load_blocked(tl_core *core, uint32_t operation, uint64_t block_and_size,
                     uint32_t low_address)
{
    const uint32_t size = (uint16_t)block_and_size;
    tl_moment latest = 0, issue = core->at.registers[TL_XMM_ISSUE];
    for (uint32_t at = low_address; at < low_address + size; at++) {
        latest = TL_MAX(latest, core->store_shortfall[at] ? core->stored[at] : 0);
        core->store_shortfall[at] = 0;
    }
    if (latest + TL_BLOCKED_LOAD_TICKS <= issue)
        return;
    core->stored[low_address] = TL_MAX(latest, core->at.blocked_load) + TL_BLOCKED_LOAD_TICKS;
    core->at.blocked_load =
        TL_MAX(core->at.blocked_load, core->at.registers[TL_XMM_FRONT]) + TL_BLOCKED_LOAD_TICKS;
    tl_stall_on_hit(core, operation, block_and_size >> TL_BLOCK_SHIFT, TL_MAX(latest, issue),
                    core->stored[low_address]);
}

/* Returns the ticks for which the range held the bus. Whole lines are written without being
 * read first, so a store costs no more than a load. */
static uint64_t stream(tl_core *core, uint32_t operation, uint64_t start, uint64_t size)
{
    uint64_t ticks = 0;
    for (uint64_t line = start >> TL_LINE_BITS; size && line << TL_LINE_BITS < start + size;
         line++) {
        core->block_clock++;
        if (tl_hinted_way(core, line)->line != line && !tl_enter_l1(core, line)) {
            tl_translate_line(core, operation, core->line_hints[line % TL_LINE_HINTS]);
            ticks += levels[tl_find_outside(core, operation, line)].streamed;
        }
        tl_hinted_way(core, line)->last_use = core->block_clock;
    }
    return ticks;
}

void tl_repeat_ran(tl_core *core, uint32_t operation, const uint64_t *saved, uint32_t form)
{
    enum { RCX, RSI, RDI, RCX_AFTER };
    tl_memory_catch_up(core);
    uint64_t turns = saved[RCX] - saved[RCX_AFTER], size = turns * (form & TL_REP_SIZE), bus = 0;
    uint64_t work = form & TL_REP_COMPARES ? turns * TL_REP_COMPARE_TICKS
                                           : size * TL_CYCLE / TL_REP_BYTES_PER_CYCLE;
    /* Both ranges advance together, a page at a time. */
    for (uint64_t done = 0; done < size; done += TL_PAGE) {
        uint64_t part = TL_MIN(size - done, TL_PAGE), read = 0, written = 0;
        if (form & TL_REP_READS)
            read = stream(core, operation, saved[RSI] + done, part);
        if (form & (TL_REP_WRITES | TL_REP_COMPARES))
            written = stream(core, operation, saved[RDI] + done, part);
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
