#include "translator/cache.h"

#include "translator/assemble.h"
#include "translator/emit.h"
#include "translator/indirect.h"
#include "translator/model/compile.h"
#include "translator/paths/sites.h"
#include "translator/pauses.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"
#include "translator/scan.h"

#include <sys/mman.h>

_Static_assert((uint64_t)TL_MAX_EXITS *TL_STUB_SIZE <= TL_STUBS_END - TL_STUBS_START, "stubs fit");

tl_cache_state tl_cache;
uint64_t tl_counted_targets[1 << 16], tl_quiet_targets[1 << 8];

static uint32_t buckets[1 << 15];

/* The extent of the code that each group of consecutive blocks came from, and then each group of
 * groups. With these, discarding code visits only the blocks that were translated near it. */
enum { GROUP = 128, SECTION = GROUP * GROUP };

typedef struct {
    uint64_t low, high; /* both 0 while the group has no live block */
} code_extent;

static code_extent group_extents[TL_MAX_BLOCKS / GROUP], section_extents[TL_MAX_BLOCKS / SECTION];

static void widen(code_extent *extent, const tl_code_block *block)
{
    extent->low = extent->high ? TL_MIN(extent->low, block->low) : block->low;
    extent->high = TL_MAX(extent->high, block->high);
}

bool tl_cache_start(void)
{
    tl_cache.blocks = tl_reserve(TL_MAX_BLOCKS * sizeof(tl_code_block));
    tl_cache.marks = tl_reserve(TL_MAX_MARKS * sizeof(tl_mark));
    tl_cache.exits = tl_reserve(TL_MAX_EXITS * sizeof(tl_exit));
    tl_cache.cursor = (uint8_t *)TL_CACHE_START;
    tl_cache.next_literal = (uint64_t *)TL_LITERALS_START;
    if (!tl_cache.blocks || !tl_cache.marks || !tl_cache.exits ||
        !tl_reserve_at(TL_CACHE_START, TL_LITERALS_END - TL_CACHE_START,
                       PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    tl_emit_failed_lookup();
    for (size_t i = 0; i < TL_COUNT(tl_counted_targets); i++)
        tl_counted_targets[i] = TL_CACHE_START;
    for (size_t i = 0; i < TL_COUNT(tl_quiet_targets); i++)
        tl_quiet_targets[i] = TL_CACHE_START;
    return true;
}

static uint32_t *bucket_of(uint64_t pc)
{
    return &buckets[(pc ^ pc >> 15) % TL_COUNT(buckets)];
}

static uint64_t *target_of(const tl_code_block *block)
{
    return block->is_quiet ? &tl_quiet_targets[(uint8_t)block->pc]
                           : &tl_counted_targets[(uint16_t)block->pc];
}

static tl_code_block *look_up(uint64_t pc, bool is_quiet)
{
    for (uint32_t *link = bucket_of(pc); *link;) {
        tl_code_block *block = &tl_cache.blocks[*link];
        if (block->is_dead)
            *link = block->next_in_bucket;
        else if (block->pc == pc && block->is_quiet == is_quiet)
            return block;
        else
            link = &block->next_in_bucket;
    }
    return NULL;
}

bool tl_cache_has(uint64_t pc)
{
    return look_up(pc, false);
}

/* The margins are well above what one block can take. */
static bool has_room(void)
{
    return tl_cache.block_count < TL_MAX_BLOCKS && tl_cache.exit_count < TL_MAX_EXITS - 32 &&
           tl_cache.mark_count < TL_MAX_MARKS - 1024 &&
           (uint64_t)tl_cache.cursor < TL_CACHE_END - 65536 &&
           (uint64_t)tl_cache.next_literal < TL_LITERALS_END - 1024 &&
           (!tl_is_simulating() || tl_compile_has_room()) && tl_sites_have_room();
}

/* Private successors multiply the code, so a chain of them ends where it can rejoin a block that
 * has been translated already. */
static bool can_defer(const tl_block_plan *plan)
{
    const tl_code_block *block = &plan->block, *root = block;
    if (block->is_quiet || plan->is_volatile || tl_is_simulating() || !block->size.instructions ||
        block->total.instructions > TL_DEFERRED_INSTRUCTIONS ||
        block->total.branches > TL_DEFERRED_BRANCHES)
        return false;
    if (tl_randomises_placement())
        return false;
    const tl_instruction *last = &plan->instructions[block->size.instructions - 1];
    while (root->parent)
        root = &tl_cache.blocks[root->parent];
    if (last->kind != TL_JUMP_IF)
        return false;
    return root == block || last->target == root->pc ||
           !(look_up(last->target, false) || look_up(tl_next_pc(last), false));
}

static uint64_t last_place_of(const tl_code_block *block)
{
    const tl_mark *mark = &tl_cache.marks[block->first_mark];
    while (mark->instructions + 1U < block->size.instructions)
        mark++;
    return tl_profile_place(block, mark->pc);
}

/* `parent` and `from` are those of the exit that leads here, or 0. */
static const tl_block_plan *plan_block(uint64_t pc, bool is_quiet, uint32_t parent, uint32_t from)
{
    static tl_block_plan plan;
    if (!has_room())
        tl_refuse("runs or rewrites more code than the translator's cache can hold");
    bool is_code = !tl_is_refused() && !from && tl_scan(pc, is_quiet, &plan);
    if (tl_is_refused() || (!is_code && !parent && !from))
        return NULL;
    /* A private successor must count for its parent, so where its code might not run, an empty
     * block goes first. One also takes the call path from a conditional jump's function to the
     * next. */
    if (!is_code || (parent && plan.is_volatile)) {
        plan = (tl_block_plan){.block = {.pc = pc, .low = pc, .high = pc + 1}, .next = pc};
        plan.block.function = tl_cache.blocks[from ? from : parent].function;
        plan.last_place = from ? last_place_of(&tl_cache.blocks[from]) : 0;
    }

    tl_code_block *block = &plan.block;
    block->parent = parent;
    block->total = block->size;
    block->total.instructions += tl_cache.blocks[parent].total.instructions;
    block->total.branches += tl_cache.blocks[parent].total.branches;
    block->defers = can_defer(&plan);
    if (tl_is_simulating() && !is_quiet && block->size.instructions)
        tl_compile_block(&plan, look_up(pc, false));
    return &plan;
}

static tl_code_block *add_block(const tl_block_plan *plan, bool for_indirect)
{
    tl_code_block *block = plan ? tl_emit_block(plan, for_indirect) : NULL;
    if (!block)
        return NULL;
    uint32_t number = tl_block_number(block);
    widen(&group_extents[number / GROUP], block);
    widen(&section_extents[number / SECTION], block);
    if (!block->parent && tl_scan_may_stay(plan, block->pc)) {
        block->next_in_bucket = *bucket_of(block->pc);
        *bucket_of(block->pc) = number;
    }
    return block;
}

uint64_t tl_cache_find(uint64_t pc, bool is_quiet)
{
    const tl_code_block *block = look_up(pc, is_quiet);
    if (!block)
        block = add_block(plan_block(pc, is_quiet, 0, 0), false);
    return block ? block->body : pc;
}

/* Lays out the way first taken as the straight path: if the exit is among the last jumps in the
 * cache, the next block takes the place of the last. No other thread may be running there. */
static bool remove_jump(tl_exit *exit)
{
    tl_exit *last = exit + exit->is_conditional;
    if (tl_process.thread_count > 1 || last->linked ||
        last->jump + sizeof(uint32_t) != (uint64_t)tl_cache.cursor)
        return false;
    if (exit->is_conditional) {
        *(uint8_t *)(uintptr_t)(exit->jump - 1) ^= 1; /* the opposite condition */
        last->jump = exit->jump;
        tl_patch(last->jump, tl_stub_of(last));
    }
    tl_cache.cursor = (uint8_t *)(uintptr_t)tl_cache.marks[--tl_cache.mark_count].code;
    tl_cache.blocks[tl_cache.block_count - 1].falls_through = true;
    return true;
}

uint64_t tl_cache_link(tl_exit *exit, bool is_quiet)
{
    if (exit->linked) /* by another thread, just now */
        return tl_cache.blocks[exit->linked].body;
    tl_code_block *block = exit->parent || exit->from ? NULL : look_up(exit->pc, is_quiet);
    if (!block) {
        const tl_block_plan *plan = plan_block(exit->pc, is_quiet, exit->parent, exit->from);
        if (!plan)
            return exit->pc;
        bool is_removed = remove_jump(exit);
        block = add_block(plan, false);
        if (is_removed)
            return block->body;
    }
    exit->linked = tl_block_number(block);
    exit->next_link = block->first_link;
    block->first_link = (uint32_t)(exit - tl_cache.exits) + 1;
    tl_patch(exit->jump, block->body);
    return block->body;
}

uint64_t tl_cache_guess(tl_exit *exit, uint64_t pc)
{
    /* A PLT entry's first jump is to the lazy binder, and no later one is. */
    if (!tl_starts_binding(pc) && tl_emit_guess(exit, pc))
        return tl_cache_link(exit + 1, false);
    return tl_cache_find(pc, false);
}

uint64_t tl_cache_list(uint64_t pc, bool is_quiet)
{
    tl_code_block *block = look_up(pc, is_quiet);
    if (!block || !block->mismatch)
        block = add_block(plan_block(pc, is_quiet, 0, 0), true);
    if (!block)
        return pc;
    if (!block->is_listed) {
        block->is_listed = true;
        tl_patch(block->mismatch, *target_of(block));
        /* Running threads read the table with no lock, and must find the block complete. */
        __atomic_store_n(target_of(block), block->start, __ATOMIC_RELEASE);
    }
    return block->body;
}

/* Empties an entry of the table. Live blocks that shared it are listed again when next wanted. */
static void unlist(uint64_t *entry)
{
    for (uint64_t code = *entry; code != TL_CACHE_START;) {
        tl_code_block *block = tl_cache_block_at(code);
        block->is_listed = false;
        code = tl_destination_of(block->mismatch);
    }
    *entry = TL_CACHE_START;
}

/* Blocks that run on into a dead one, with no jump to undo, go with it. */
static void discard_block(tl_code_block *block)
{
    do {
        block->is_dead = true;
        if (block->is_listed)
            unlist(target_of(block));
        for (uint32_t link = block->first_link; link; link = tl_cache.exits[link - 1].next_link) {
            tl_exit *exit = &tl_cache.exits[link - 1];
            exit->linked = 0;
            tl_patch(exit->jump, tl_stub_of(exit));
        }
        block--;
    } while (block->falls_through && !block->is_dead);
}

static void discard_in_group(uint32_t group, uint64_t start, uint64_t end)
{
    group_extents[group] = (code_extent){0};
    for (uint32_t i = group * GROUP; i < TL_MIN((group + 1) * GROUP, tl_cache.block_count); i++) {
        tl_code_block *block = &tl_cache.blocks[i];
        if (!block->is_dead && block->low < end && block->high > start)
            discard_block(block);
        if (!block->is_dead && block->high)
            widen(&group_extents[group], block);
    }
}

static bool overlaps(code_extent extent, uint64_t start, uint64_t end)
{
    return extent.low < end && extent.high > start;
}

void tl_cache_discard(uint64_t start, uint64_t end)
{
    for (uint32_t section = 0; section * SECTION < tl_cache.block_count; section++) {
        if (!overlaps(section_extents[section], start, end))
            continue;
        for (uint32_t group = section * GROUP; group < (section + 1) * GROUP; group++)
            if (overlaps(group_extents[group], start, end))
                discard_in_group(group, start, end);
    }
}

tl_code_block *tl_cache_block_at(uint64_t code)
{
    uint32_t low = 0, high = tl_cache.block_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(tl_cache.blocks[middle].start <= code ? &low : &high) = middle;
    }
    return &tl_cache.blocks[low];
}

const tl_mark *tl_cache_mark_at(uint64_t code)
{
    const tl_mark *mark = &tl_cache.marks[tl_cache_block_at(code)->first_mark];
    while (mark + 1 < tl_cache.marks + tl_cache.mark_count && mark[1].code <= code)
        mark++;
    return mark;
}
