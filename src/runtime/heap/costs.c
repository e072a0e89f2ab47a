#include "runtime/heap/costs.h"

#include "core/base/compiler.h"
#include "core/base/monotonic.h"

enum { FIRST_INTERVAL = 100000 };

/* Horvitz and Thompson's estimate: a sample taken with chance p adds (1 - p) / p^2. */
static double variance_of(double amount, double weight)
{
    return weight > 1 ? weight * (weight - 1) * amount * amount : 0;
}

void tl_costs_count(tl_stack_entry *stack, size_t size, double weight)
{
    tl_stack_costs *costs = &stack->costs;
    atomic_store_explicit(&stack->samples, stack->samples + 1, memory_order_relaxed);
    costs->allocs += weight;
    costs->bytes += weight * (double)size;
    costs->allocs_variance += variance_of(1, weight);
    costs->bytes_variance += variance_of((double)size, weight);
    costs->min_size = TL_MIN(costs->min_size, size);
    costs->max_size = TL_MAX(costs->max_size, size);
}

TL_NOINLINE static void halve_timeline(tl_journal_level *level)
{
    for (uint64_t i = 0; i <= level->slot; i++)
        if (i % 2 == 0 || level->timeline[i] > level->timeline[i / 2])
            level->timeline[i / 2] = level->timeline[i];
    level->slot /= 2;
    level->interval *= 2;
}

/* Brings the timeline up to now, before the level moves. The fine clock would be a fifth of the
 * cost of a sample, so it serves only until the run is long beside the coarse one's few ms. */
TL_INLINE void catch_up(const tl_journal_head *head, tl_journal_level *level)
{
    bool coarse = level->interval >= 8 * (uint64_t)FIRST_INTERVAL;
    uint64_t now = tl_clock_ns(coarse ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC);
    uint64_t age = now > head->started ? now - head->started : 0;
    level->interval = level->interval ? level->interval : FIRST_INTERVAL;
    while (age >= level->interval * TL_TIMELINE_SLOTS)
        halve_timeline(level);
    while (age >= level->interval * (level->slot + 1))
        level->timeline[++level->slot] = level->live;
}

/* A site is not visited at each peak. Before it next changes, it notes what it had then. */
static void move_site(const tl_journal_level *level, tl_stack_costs *costs, size_t size,
                      double weight)
{
    if (costs->peaks != level->peaks) {
        costs->peak_bytes = costs->live_bytes;
        costs->peaks = level->peaks;
    }
    costs->live_blocks += weight > 0 ? 1 : UINT64_MAX;
    costs->live_allocs = costs->live_blocks ? costs->live_allocs + weight : 0;
    costs->live_bytes = costs->live_blocks ? costs->live_bytes + weight * (double)size : 0;
}

/* Mappings have their own level. A user's pool has none, and its sites go by the heap's peak. */
static tl_journal_level *level_of(tl_journal_head *head, const tl_stack_entry *stack)
{
    return stack->pool && stack->pool == head->footprint.mapping_pool ? &head->mapped
                                                                      : &head->level;
}

/* The most memory that a sample likely stands for, with the allocator's header and rounding. */
static double footprint_of(size_t size, double weight)
{
    enum { HEADER = 32, ROUNDING = 8, OUR_NODE = 64 };
    size_t taken = size + size / ROUNDING + HEADER;
    return weight * (double)taken + OUR_NODE;
}

void tl_costs_born(tl_journal_head *head, tl_stack_entry *stack, size_t size, double weight)
{
    tl_journal_level *level = level_of(head, stack);
    tl_footprint *footprint = &head->footprint;
    move_site(level, &stack->costs, size, weight);
    if (level == &head->level) {
        footprint->blocks += stack->pool ? footprint_of(0, 0) : footprint_of(size, weight);
        footprint->blocks_peak = TL_MAX(footprint->blocks_peak, footprint->blocks);
        if (stack->pool)
            return;
    }
    catch_up(head, level);
    level->blocks++;
    level->live += weight * (double)size;
    level->variance += variance_of((double)size, weight);
    level->timeline[level->slot] = TL_MAX(level->timeline[level->slot], level->live);
    if (level->live > level->peak) {
        level->peak = level->live;
        level->peak_variance = level->variance;
        level->peaks++;
    }
}

void tl_costs_died(tl_journal_head *head, tl_stack_entry *stack, size_t size, double weight,
                   bool short_lived)
{
    tl_journal_level *level = level_of(head, stack);
    move_site(level, &stack->costs, size, -weight);
    stack->costs.short_lived += short_lived ? weight : 0;
    if (level == &head->level) {
        head->footprint.blocks -= stack->pool ? footprint_of(0, 0) : footprint_of(size, weight);
        if (stack->pool)
            return;
    }
    catch_up(head, level);
    level->blocks--;
    level->live = level->blocks ? level->live - weight * (double)size : 0; /* sheds rounding */
    level->variance = level->blocks ? level->variance - variance_of((double)size, weight) : 0;
}
