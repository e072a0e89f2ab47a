/* Charges each node of two trees to the nearest function that is the user's own. */
#include "command/compare/attribution.h"
#include "core/base/strings.h"
#include "core/view/simulated.h"
#include <math.h>

typedef struct owner_walk {
    tl_blame *blame;
    const tl_compared_tree *compared;
    int side;
    const tl_index *ambiguous; /* names that two files define */
    const tl_renamings *renamings;
    const tl_tree_column *columns[TL_CHANGE_FIGURES];
    int64_t *owners; /* of each of the tree's functions, its index in the blame plus one */
    struct node_owner {
        int64_t function, part; /* -1 for none */
        size_t site;            /* the function's own node, at or above this one */
        bool counts;
    } * nodes;
    const double *totals;
    const bool *recurs;
    bool *calls_kernel; /* for each of the tree's functions */
} owner_walk;

static void find_ambiguous(const tl_tree *tree, tl_index *ambiguous)
{
    tl_index names = {.arena = ambiguous->arena};
    tl_strings files = {0};
    TL_EACH(function, &tree->functions) {
        const char **file = function->file ? TL_INDEXED(&names, &files, function->name, 0) : NULL;
        if (file && *file && strcmp(*file, tl_base_name(function->file)) != 0)
            tl_index_of(ambiguous, function->name, 0);
        else if (file)
            *file = tl_base_name(function->file);
    }
}

/* A function goes by its name alone where it can, so that moving it to another file changes
 * nothing. gcc gives an inlined lambda no name but its operator's. */
static int64_t own_function(owner_walk *w, size_t index, int64_t caller)
{
    tl_blame *blame = w->blame;
    const tl_tree_function *function = &w->compared->tree->functions.items[index];
    if (w->owners[index])
        return w->owners[index] - 1;
    const char *name = function->name, *former = NULL;
    if (caller >= 0 && strcmp(name, "operator()") == 0)
        name = tl_arena_format(blame->arena, "%s::{lambda}", blame->functions.items[caller].name);
    const tl_renaming *renaming = w->side == TL_OLD ? TL_FIND(w->renamings, name) : NULL;
    if (renaming) {
        former = name;
        name = renaming->new;
    }
    const char *file = tl_index_find(w->ambiguous, name, 0) < 0 ? "" : tl_base_name(function->file);
    tl_own_function *own =
        TL_INDEXED(&blame->names, &blame->functions, name, tl_hash_bytes(0, file, strlen(file)));
    if (!own)
        return -1;
    own->name = name;
    own->former_name = former ? former : own->former_name;
    own->is_library = function->is_library;
    if (!own->sides[w->side] || !own->sides[w->side]->file)
        own->sides[w->side] = function;
    w->owners[index] = own - blame->functions.items + 1;
    return w->owners[index] - 1;
}

static int64_t part_of(tl_blame *blame, int64_t owner, const char *callee, int64_t own_callee)
{
    size_t before = blame->parts.count;
    uint64_t key = (uint64_t)owner << 32 | (uint32_t)own_callee;
    tl_code_part *part = TL_INDEXED(&blame->part_index, &blame->parts, callee ? callee : "", key);
    if (part && blame->parts.count > before) {
        *part = (tl_code_part){(size_t)owner, callee, .own_callee = own_callee};
        TL_APPEND(blame->arena, &blame->functions.items[owner].parts, before);
        if (own_callee >= 0)
            TL_APPEND(blame->arena, &blame->functions.items[own_callee].callers, before);
    }
    return part ? part - blame->parts.items : -1;
}

static void add_to_line(const owner_walk *w, tl_line_costs *lines, size_t site, double cost)
{
    const tl_tree *tree = w->compared->tree;
    const tl_tree_node *node = &tree->nodes.items[site];
    bool is_within = !tl_known_to_differ(node->file, tree->functions.items[node->function].file);
    tl_line_cost *line =
        cost > 0 ? tl_line_at(w->blame->arena, lines, is_within ? node->line : 0) : NULL;
    if (line)
        line->total += cost;
}

static double calls_at(const owner_walk *w, size_t node)
{
    return fmax(w->compared->tree->nodes.items[node].calls, 0) * w->compared->scale;
}

/* Notes a call from one of the user's functions to another, perhaps by way of a library. */
static void add_call(owner_walk *w, size_t at, struct node_owner from, int64_t callee)
{
    tl_blame *blame = w->blame;
    int64_t index = part_of(blame, from.function, blame->functions.items[callee].name, callee);
    if (index < 0)
        return;
    tl_code_part *part = &blame->parts.items[index];
    double cost = w->totals[at] * w->compared->scale;
    part->costs[w->side] += cost;
    part->calls[w->side] += calls_at(w, at);
    add_to_line(w, &part->lines[w->side], from.site, cost);
}

/* The C library has variants of a function for each processor, such as __strlen_avx2. */
static const char *public_name(tl_arena *arena, const char *name)
{
    static const char *const variants[] = {"_avx",  "_sse", "_ssse",    "_evex",
                                           "_erms", "_fma", "_nocancel"};
    const char *end = NULL;
    for (size_t i = 0; i < TL_COUNT(variants) && !strchr(name, ':'); i++) {
        const char *variant = strstr(name, variants[i]);
        end = variant && variant > name + 1 && (!end || variant < end) ? variant : end;
    }
    const char *start = name + strspn(name, "_");
    if (tl_starts_with(start, "libc_") && !end)
        return start + strlen("libc_");
    return end && end > start ? tl_arena_format(arena, "%.*s", (int)(end - start), start) : name;
}

static struct node_owner find_owner(owner_walk *w, size_t at)
{
    const tl_tree *tree = w->compared->tree;
    const tl_tree_node *node = &tree->nodes.items[at];
    struct node_owner from = {-1, -1, 0, !w->compared->within};
    from = node->parent < 0 ? from : w->nodes[node->parent];
    if (!from.counts && tl_known_to_differ(node->name, w->compared->within))
        return from;
    bool is_owned = from.function >= 0 && !w->blame->functions.items[from.function].is_library;
    if (tree->functions.items[node->function].is_library &&
        (is_owned || (from.function >= 0 && node->inlined))) {
        if (is_owned && from.site == (size_t)node->parent) {
            from.part =
                part_of(w->blame, from.function, public_name(w->blame->arena, node->name), -1);
            if (from.part >= 0)
                w->blame->parts.items[from.part].calls[w->side] += calls_at(w, at);
        }
        return from;
    }
    int64_t own = own_function(w, node->function, is_owned ? from.function : -1);
    if (own < 0)
        return from;
    if (!w->recurs[at] && own != from.function) {
        w->blame->functions.items[own].calls[w->side] += calls_at(w, at);
        w->blame->functions.items[own].is_inlined[w->side] |= node->inlined;
        if (is_owned)
            add_call(w, at, from, own);
    }
    return (struct node_owner){own, part_of(w->blame, own, NULL, -1), at, true};
}

/* A system call is counted in the function that holds it, even if it was inlined there. */
static bool makes_system_calls(const owner_walk *w, size_t at)
{
    const tl_tree *tree = w->compared->tree;
    while (tree->nodes.items[at].inlined && tree->nodes.items[at].parent >= 0)
        at = (size_t)tree->nodes.items[at].parent;
    return w->calls_kernel[tree->nodes.items[at].function];
}

/* The C library's wrapper has the system call's name, but may share its last few instructions with
 * other wrappers, and may end in 64 where the call does not. */
static const char *kernel_entry(const tl_tree *tree, const tl_tree_node *node)
{
    while (node->parent >= 0 && strstr(node->name, "syscall") && strcmp(node->name, "syscall") != 0)
        node = &tree->nodes.items[node->parent];
    const char *name = public_name(tree->arena, node->name + strspn(node->name, "_"));
    size_t length = strlen(name);
    return length > 2 && tl_ends_with(name, "64")
               ? tl_arena_format(tree->arena, "%.*s", (int)length - 2, name)
               : name;
}

static void note_kernel(tl_arena *arena, tl_own_function *own, const char *name, double change)
{
    tl_kernel_entry *entry = TL_FIND(&own->kernel, name);
    if (entry)
        entry->change += change;
    else
        TL_APPEND(arena, &own->kernel, {name, change});
}

static void charge(owner_walk *w, size_t at)
{
    const tl_tree *tree = w->compared->tree;
    struct node_owner owner = w->nodes[at];
    tl_own_function *own = &w->blame->functions.items[owner.function];
    tl_code_part *part = &w->blame->parts.items[owner.part];
    double costs[TL_CHANGE_FIGURES], sign = w->side == TL_NEW ? 1 : -1, scale = w->compared->scale;
    for (size_t i = 0; i < TL_CHANGE_FIGURES; i++)
        costs[i] = w->columns[i] ? fmax(tl_tree_self(w->columns[i], at), 0) * scale : 0;
    if (w->columns[TL_OF_KERNEL] && w->columns[TL_OF_SYSCALLS] != w->columns[TL_OF_METRIC])
        costs[TL_OF_SYSCALLS] = makes_system_calls(w, at) ? costs[TL_OF_KERNEL] : 0;
    for (size_t i = 0; i < TL_CHANGE_FIGURES; i++)
        own->change.by[i] += sign * costs[i];
    double cost = costs[TL_OF_METRIC];
    w->blame->totals[w->side] += cost;
    own->costs[w->side] += cost;
    own->change.old = own->costs[TL_OLD];
    part->costs[w->side] += cost;
    part->change += sign * cost;
    add_to_line(w, &part->lines[w->side], owner.site, cost);
    if (owner.site == at)
        add_to_line(w, &own->work[w->side], at, costs[TL_OF_INSTRUCTIONS]);
    if (at < w->columns[TL_OF_METRIC]->variances.count)
        own->variance += w->columns[TL_OF_METRIC]->variances.items[at] * scale * scale;
    if (costs[TL_OF_SYSCALLS] > 0 &&
        tree->functions.items[tree->nodes.items[at].function].is_library)
        note_kernel(w->blame->arena, own, kernel_entry(tree, &tree->nodes.items[at]),
                    sign * costs[TL_OF_SYSCALLS]);
}

static void walk(owner_walk *w, const char *metric)
{
    const tl_tree *tree = w->compared->tree;
    tl_arena *arena = w->blame->arena;
    w->columns[TL_OF_METRIC] = TL_FIND(&tree->columns, metric);
    if (!w->columns[TL_OF_METRIC])
        return;
    w->columns[TL_OF_INSTRUCTIONS] = TL_FIND(&tree->columns, TL_METRIC_INSTRUCTIONS);
    w->columns[TL_OF_ATOMICS] = TL_FIND(&tree->columns, "exact-atomics");
    w->columns[TL_OF_SYSCALLS] = TL_FIND(&tree->columns, TL_METRIC_SYSCALLS);
    for (size_t kind = 0; kind < TL_CYCLE_KINDS; kind++)
        w->columns[TL_OF_COMPUTE + kind] = TL_FIND(&tree->columns, tl_cycle_kinds[kind].metric);
    w->blame->is_simulated &= w->columns[TL_OF_COMPUTE] != NULL;
    w->owners = tl_arena_alloc(arena, tree->functions.count, sizeof *w->owners);
    w->nodes = tl_arena_alloc(arena, tree->nodes.count, sizeof *w->nodes);
    w->totals = tl_tree_totals(tree, w->columns[TL_OF_METRIC]);
    w->recurs = tl_tree_recursions(tree);
    w->calls_kernel = tl_arena_alloc(arena, tree->functions.count, sizeof *w->calls_kernel);
    for (size_t at = 0; w->calls_kernel && w->columns[TL_OF_SYSCALLS] && at < tree->nodes.count;
         at++)
        w->calls_kernel[tree->nodes.items[at].function] |=
            tl_tree_self(w->columns[TL_OF_SYSCALLS], at) > 0;
    for (size_t at = 0; at < tree->nodes.count && !arena->failed && !tree->arena->failed; at++) {
        w->nodes[at] = find_owner(w, at);
        if (w->nodes[at].part >= 0)
            charge(w, at);
    }
}

tl_blame tl_blame_gather(tl_arena *arena, const tl_compared_tree trees[TL_SIDES],
                         const char *metric, const tl_renamings *renamings)
{
    tl_blame blame = {arena, .names.arena = arena, .part_index.arena = arena, .is_simulated = true};
    tl_index ambiguous = {.arena = arena};
    for (int side = 0; side < TL_SIDES; side++)
        find_ambiguous(trees[side].tree, &ambiguous);
    for (int side = 0; side < TL_SIDES; side++)
        walk(&(owner_walk){&blame, &trees[side], side, &ambiguous, .renamings = renamings}, metric);
    return blame;
}
