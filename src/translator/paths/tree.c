#include "translator/paths/tree.h"

#include "translator/model/parameters.h"
#include "translator/process.h"
#include "translator/regions.h"
#include "translator/runtime.h"

uint32_t tl_tree_generation = 1;

size_t tl_tree_size(void)
{
    return sizeof(tl_path_tree) + (tl_is_simulating() ? TL_THREAD_PATHS * sizeof(tl_sim_costs) : 0);
}

static uint64_t place_of(uint64_t pc)
{
    const tl_region *region = tl_region_at(pc);
    return region ? (uint64_t)region->module << TL_PLACE_BITS | (pc - region->bias) : 0;
}

static tl_path_node *add_node(tl_path_tree *tree, uint32_t *bucket, tl_path_node node)
{
    const tl_path_node *parent = &tree->nodes[node.parent];
    /* The last few are kept for roots, which have no parent to stay with. */
    uint32_t limit = TL_THREAD_PATHS - (node.parent == TL_ABOVE_ROOTS ? 1 : 4096);
    if (tree->count >= limit || parent->depth == TL_PATH_DEPTH) {
        tl_process.appendix->are_paths_cut = true;
        return &tree->nodes[node.parent == TL_ABOVE_ROOTS ? 1 : node.parent];
    }
    uint32_t number = ++tree->count;
    node.place = place_of(node.function);
    node.runs_as = node.function == parent->function ? node.parent : number;
    node.depth = parent->depth + 1;
    node.generation = tl_tree_generation;
    node.next_in_bucket = *bucket;
    *bucket = number;
    tree->nodes[number] = node;
    return &tree->nodes[number];
}

tl_path_node *tl_tree_find(tl_path_tree *tree, uint32_t parent, uint64_t site, uint64_t function)
{
    uint32_t *bucket = tl_tree_bucket(tree, parent, site, function);
    for (uint32_t number = *bucket; number; number = tree->nodes[number].next_in_bucket) {
        tl_path_node *node = &tree->nodes[number];
        if (node->parent != parent || node->site != site || node->function != function)
            continue;
        if (node->generation != tl_tree_generation && node->place != place_of(function))
            continue;
        node->generation = tl_tree_generation;
        return node;
    }
    return add_node(tree, bucket,
                    (tl_path_node){.site = site, .function = function, .parent = parent});
}

/* `remainders` carries each kind's odd ticks on to the next node, so none are lost. */
static void convert_ticks(tl_sim_costs *costs, int64_t remainders[TL_SIM_COUNTS])
{
    int64_t *value = costs->value;
    value[TL_SIM_COMPUTE_CYCLES] = value[TL_SIM_CYCLES] - value[TL_SIM_MEMORY_CYCLES] -
                                   value[TL_SIM_BRANCH_CYCLES] - value[TL_SIM_KERNEL_CYCLES];
    value[TL_SIM_CYCLES] = 0;
    for (size_t i = TL_SIM_COMPUTE_CYCLES; i <= TL_SIM_KERNEL_CYCLES; i++) {
        remainders[i] += value[i];
        value[i] = remainders[i] / TL_CYCLE;
        remainders[i] %= TL_CYCLE;
        value[TL_SIM_CYCLES] += value[i];
    }
}

static bool has_cost(const tl_path_tree *tree, uint32_t number)
{
    return tree->nodes[number].calls || tree->nodes[number].instructions ||
           (tl_is_simulating() &&
            memcmp(&tree->simulated[number], &(tl_sim_costs){0}, sizeof(tl_sim_costs)) != 0);
}

/* The child of a fork inherits its parent's paths, and uses few of them. This sets `record` for
 * those that have a cost or lead to one, and returns how many they are. */
static uint32_t mark_used(tl_path_tree *tree)
{
    uint32_t count = 0;
    for (uint32_t number = tree->count; number > 0; number--) {
        tl_path_node *node = &tree->nodes[number];
        if (node->record || has_cost(tree, number)) {
            node->record = tree->nodes[node->parent].record = 1;
            count++;
        }
    }
    return count;
}

void tl_tree_settle(tl_path_tree *tree, bool hand_in, int64_t remainders[TL_SIM_COUNTS])
{
    uint32_t count = mark_used(tree), written = 0;
    uint64_t first = hand_in ? atomic_fetch_add(&tl_process.appendix->path_count, count) : 0;
    hand_in &= first + count <= TL_LEDGER_PATHS;
    for (uint32_t number = 1; number <= tree->count; number++) {
        tl_path_node *node = &tree->nodes[number];
        if (!node->record)
            continue;
        node->record = ++written;
        tl_ledger_path path = {.distance =
                                   node->parent ? written - tree->nodes[node->parent].record : 0,
                               .site = node->site,
                               .place = node->place,
                               .calls = node->calls};
        if (tl_is_simulating()) {
            path.self = tree->simulated[number];
            tree->simulated[number] = (tl_sim_costs){0};
            convert_ticks(&path.self, remainders);
        }
        path.self.value[TL_EXACT_INSTRUCTIONS] = node->instructions;
        node->calls = node->instructions = 0;
        if (hand_in)
            tl_process.appendix->profile->paths[first + written - 1] = path;
    }
    for (uint32_t number = 0; number <= tree->count; number++)
        if (tree->nodes[number].record)
            tree->nodes[number].record = 0;
}
