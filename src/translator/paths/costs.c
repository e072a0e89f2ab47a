#include "translator/paths/costs.h"

#include "translator/model/costs.h"
#include "translator/model/model.h"
#include "translator/paths/shadow.h"
#include "translator/paths/sites.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"

/* The nodes that may have run since they were last weighed, or that lead to those that have. A
 * benchmark changes the weight many times, and most of its paths are those of its set-up. */
static tl_path_node *active_nodes;

/* One node's runs of each block, in a list. */
typedef struct {
    int64_t runs;
    uint32_t next;
    bool is_listed;
} block_sum;

static block_sum *block_sums;
static uint32_t first_sum;

bool tl_path_costs_start(void)
{
    block_sums = tl_reserve(TL_MAX_BLOCKS * sizeof *block_sums);
    return block_sums;
}

static const tl_path_site *first_counter(const tl_path_node *node)
{
    return &tl_path_sites[node->runs_as == node ? node->function->last_counter : 0];
}

static tl_weighed_runs *weighed_slot(tl_path_node *node, const tl_path_site *site)
{
    return (tl_weighed_runs *)(node->slots + node->function->slot_count) + site->slot - 1;
}

void tl_path_costs_watch(tl_path_node *node)
{
    node->is_recent = true;
    if (node->is_active)
        return;
    node->is_active = true;
    node->next_active = active_nodes;
    active_nodes = node;
}

/* The counter's thread may be running, so it is only read. Returns whether it had moved. */
static bool weigh(const uint64_t *counter, tl_weighed_runs *weighed)
{
    uint64_t runs = __atomic_load_n(counter, __ATOMIC_RELAXED);
    if (runs == weighed->seen)
        return false;
    weighed->total += (int64_t)(runs - weighed->seen) * tl_profile_weight;
    weighed->seen = runs;
    return true;
}

static void weigh_node(tl_path_node *node)
{
    for (const tl_path_site *site = first_counter(node); site->slot;
         site = &tl_path_sites[site->earlier_counter])
        node->is_recent |= weigh(&node->slots[site->slot - 1], weighed_slot(node, site));
    for (tl_path_cell *cell = node->cells; cell; cell = cell->next_of_node) {
        bool has_moved = weigh(&cell->edge->runs, &cell->weighed);
        node->is_recent |= has_moved;
        if (has_moved && cell->own_edge.leads_to)
            tl_path_costs_watch(cell->own_edge.leads_to);
    }
}

/* A node that has just run stays active for one more round, since its thread may still be in it. */
void tl_path_costs_weigh(void)
{
    for (const tl_thread *thread = tl_threads; thread; thread = thread->next) {
        /* Pairs with the store that ends each call, in sites.c. */
        const tl_shadow_frame *frame = __atomic_load_n(&thread->shadow_top, __ATOMIC_ACQUIRE);
        for (; frame && frame >= thread->paths->bottom; frame--)
            tl_path_costs_watch(frame->node);
    }
    tl_path_node *kept = NULL;
    while (active_nodes) {
        tl_path_node *node = active_nodes;
        active_nodes = node->next_active;
        weigh_node(node);
        node->is_active = node->is_recent;
        node->is_recent = false;
        if (node->is_active) {
            node->next_active = kept;
            kept = node;
        }
    }
    active_nodes = kept;
}

/* Returns what a counter has come to, and clears that. `weighed` is NULL unless runs have weights.
 * It writes only what is not 0, since the child of a fork would have to copy each page. */
static int64_t take(uint64_t *counter, tl_weighed_runs *weighed)
{
    int64_t *total = (int64_t *)counter;
    if (weighed) {
        weigh(counter, weighed);
        total = &weighed->total;
    }
    int64_t taken = *total;
    if (taken)
        *total = 0;
    return taken;
}

/* A path enters the ledger, after its ancestors, when it first has something to show. */
static tl_ledger_path *record_of(tl_path_node *node)
{
    static tl_ledger_path unwanted;
    tl_ledger_appendix *appendix = tl_process.appendix;
    if (!appendix || !node->parent)
        return &unwanted;
    if (!node->record) {
        record_of(node->parent);
        uint64_t at = atomic_fetch_add(&appendix->path_count, 1);
        if (at >= TL_LEDGER_PATHS)
            return &unwanted;
        node->record = (uint32_t)at + 1;
        appendix->profile->paths[at] = (tl_ledger_path){
            .distance = node->parent->record ? node->record - node->parent->record : 0,
            .site = node->site,
            .place = node->place,
            .is_jump = node->is_jump};
    }
    return &appendix->profile->paths[node->record - 1];
}

static void enter_stretch(const tl_path_node *node, const tl_code_block *block, uint64_t first,
                          uint64_t last, int64_t runs)
{
    uint64_t at = node->record ? tl_process.appendix->stretch_count++ : TL_LEDGER_STRETCHES;
    if (at < TL_LEDGER_STRETCHES)
        tl_process.appendix->profile->stretches[at] = (tl_ledger_stretch){
            tl_profile_place(block, first), runs, node->record - 1, (uint32_t)(last - first)};
}

/* Enters runs of a block's first instructions, by address, and as a stretch of the path's for each
 * piece that lies between two jumps. */
static void enter_runs(tl_path_node *node, const tl_code_block *block, unsigned instructions,
                       int64_t runs)
{
    if (!runs || !instructions)
        return;
    tl_profile_add_runs(block, instructions, runs);
    int64_t *self = record_of(node)->self.value;
    self[TL_EXACT_INSTRUCTIONS] += instructions * runs;
    if (instructions == block->size.instructions)
        self[TL_EXACT_SYSCALLS] += block->size.syscalls * runs;
    const tl_mark *mark = &tl_cache.marks[block->first_mark], *first = mark;
    for (unsigned i = 1; i < instructions; i++) {
        const tl_mark *last = mark;
        while (mark->instructions != i)
            mark++;
        if (mark->branches != last->branches) {
            enter_stretch(node, block, first->pc, last->pc, runs);
            first = mark;
        }
    }
    enter_stretch(node, block, first->pc, mark->pc, runs);
}

/* A private successor's runs are its ancestors' too. */
static void add_runs(tl_path_node *node, uint32_t block, unsigned instructions, int64_t runs)
{
    if (instructions < tl_cache.blocks[block].size.instructions) {
        enter_runs(node, &tl_cache.blocks[block], instructions, runs);
        block = tl_cache.blocks[block].parent;
    }
    for (; block; block = tl_cache.blocks[block].parent) {
        if (!block_sums[block].is_listed) {
            block_sums[block] = (block_sum){0, first_sum, true};
            first_sum = block;
        }
        block_sums[block].runs += runs;
    }
}

static void flush_counters(tl_path_node *node, bool hand_in)
{
    for (const tl_path_site *site = first_counter(node); site->slot;
         site = &tl_path_sites[site->earlier_counter]) {
        int64_t runs =
            take(&node->slots[site->slot - 1], tl_is_weighing() ? weighed_slot(node, site) : NULL);
        if (runs && hand_in)
            add_runs(node, site->block, tl_cache.blocks[site->block].size.instructions, runs);
    }
    for (tl_path_cell *cell = node->cells; cell; cell = cell->next_of_node) {
        int64_t runs = take(&cell->edge->runs, tl_is_weighing() ? &cell->weighed : NULL);
        if (runs && hand_in && cell->callee)
            record_of(cell->callee)->calls += runs;
        if (runs && hand_in && cell->block)
            add_runs(node, cell->block, cell->instructions, runs);
    }
    for (; first_sum; first_sum = block_sums[first_sum].next) {
        const tl_code_block *block = &tl_cache.blocks[first_sum];
        enter_runs(node, block, block->size.instructions, block_sums[first_sum].runs);
        block_sums[first_sum].is_listed = false;
    }
}

void tl_path_costs_flush(bool hand_in)
{
    tl_sim_costs remainders = {0};
    tl_model_replay_all();
    for (tl_path_node *node = tl_first_node; node; node = node->next_made) {
        flush_counters(node, hand_in);
        int64_t uncounted = take((uint64_t *)&node->uncounted_syscalls, NULL);
        if (uncounted && hand_in)
            record_of(node)->self.value[TL_EXACT_SYSCALLS] -= uncounted;
        if (!node->simulated || tl_are_zero(node->simulated->value, TL_SIM_COUNTS))
            continue;
        if (hand_in)
            tl_add_in_cycles(&record_of(node)->self, node->simulated, &remainders);
        *node->simulated = (tl_sim_costs){0};
    }
    for (tl_path_node *node = tl_first_node; node && hand_in; node = node->next_made)
        node->record = 0;
}
