/* Makes the trees that --tree and --bottom-up show. */
#include "core/view/browse.h"

#include <math.h>
#include <string.h>

/* From the bottom up, a chain of callers ends after this many of the user's own. */
enum { OWN_CALLERS_SHOWN = 3 };

static tl_browsed emptied(const tl_browsed *profile)
{
    tl_browsed copy = *profile;
    copy.tree.index = (tl_index){.arena = copy.tree.arena};
    memset(&copy.tree.nodes, 0, sizeof copy.tree.nodes);
    memset(&copy.tree.columns, 0, sizeof copy.tree.columns);
    TL_APPEND(copy.tree.arena, &copy.tree.columns, *profile->column);
    if (copy.tree.columns.count)
        copy.tree.columns.items->selves = (tl_reals){0};
    return copy;
}

void tl_browse_simplify(tl_browsed *profile)
{
    const tl_tree *tree = &profile->tree;
    tl_browsed brief = emptied(profile);
    int64_t *places = tl_arena_alloc(tree->arena, tree->nodes.count, sizeof *places);
    for (size_t i = 0; i < tree->nodes.count && !tree->arena->failed; i++) {
        const tl_tree_node *node = &tree->nodes.items[i];
        places[i] = node->parent < 0 ? -1 : places[node->parent];
        if (!tl_tree_is_folded(tree, node))
            places[i] =
                tl_tree_add_child(&brief.tree, places[i], node->function, NULL, 0, node->inlined);
        if (strcmp(profile->column->metric, TL_CALLS) != 0)
            tl_tree_charge(&brief.tree, places[i], profile->column->metric, profile->column->unit,
                           tl_tree_self(profile->column, i));
        if (!isnan(node->calls))
            tl_tree_add_calls(&brief.tree, places[i], node->calls);
    }
    if (!tree->arena->failed)
        *profile = (tl_browsed){brief.within, brief.tree, brief.tree.columns.items};
}

tl_browsed tl_browse_invert(const tl_browsed *profile)
{
    const tl_tree *tree = &profile->tree;
    tl_browsed up = emptied(profile);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        double self = tl_tree_self(profile->column, i);
        int64_t leaf = -1;
        size_t own = 0;
        for (int64_t at = (int64_t)i; self > 0 && at >= 0 && own < OWN_CALLERS_SHOWN;) {
            const tl_tree_node *node = &tree->nodes.items[at];
            bool is_library = tree->functions.items[node->function].is_library;
            own += leaf >= 0 && !is_library;
            leaf = tl_tree_add_child(&up.tree, leaf, node->function, NULL, 0, node->inlined);
            at = strcmp(node->name, "main") ? node->parent : -1;
        }
        tl_tree_charge(&up.tree, leaf, profile->column->metric, profile->column->unit, self);
    }
    up.column = up.tree.columns.count ? up.tree.columns.items : up.column;
    return up;
}
