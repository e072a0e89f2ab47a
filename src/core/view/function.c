#include "core/view/function.h"

#include "core/base/sort.h"
#include "core/base/strings.h"
#include "core/view/names.h"
#include "core/view/pattern.h"
#include <math.h>
#include <string.h>

const char *tl_function_place(tl_arena *arena, const tl_tree_function *function)
{
    if (!function->file || !function->line)
        return tl_base_name(function->module);
    return tl_source_place(arena, function->file, function->line);
}

tl_line_cost *tl_line_at(tl_arena *arena, tl_line_costs *lines, uint64_t line)
{
    size_t up_to = tl_count_up_to(lines->items, lines->count, sizeof *lines->items, line);
    if (up_to && lines->items[up_to - 1].line == line)
        return &lines->items[up_to - 1];
    if (!TL_PUSH(arena, lines))
        return NULL;
    tl_line_cost *place = &lines->items[up_to];
    memmove(place + 1, place, (lines->count - 1 - up_to) * sizeof *place);
    *place = (tl_line_cost){.line = line};
    return place;
}

static void add_known(double *sum, double amount)
{
    if (!isnan(amount))
        *sum = isnan(*sum) ? amount : *sum + amount;
}

/* Adds the call that led to `callee`, listing it under `function`. */
static void add_call(const tl_tree *tree, tl_index *index, tl_call_costs *calls, size_t function,
                     const tl_tree_node *callee, double cost)
{
    const tl_tree_node *site = &tree->nodes.items[callee->parent];
    size_t before = calls->count;
    tl_call_cost *call =
        TL_INDEXED(index, calls, "", (uint64_t)function << 32 | (uint32_t)site->line);
    if (!call)
        return;
    if (calls->count > before)
        *call = (tl_call_cost){function, site->file, site->line, 0, NAN, true};
    call->cost += cost;
    call->inlined &= callee->inlined;
    add_known(&call->calls, callee->calls);
}

static void add_line(const tl_tree *tree, tl_function_costs *costs, const tl_tree_node *node,
                     double self, double total)
{
    const char *file = tree->functions.items[node->function].file;
    bool is_within = file && node->file && strcmp(file, node->file) == 0;
    tl_line_cost *line =
        total > 0 ? tl_line_at(tree->arena, &costs->lines, is_within ? node->line : 0) : NULL;
    if (line) {
        line->self += self;
        line->total += total;
    }
}

typedef struct tree_sums {
    const double *totals;
    const bool *recurs;
    double *apart; /* each node's total, less what lies in the chosen function below it */
} tree_sums;

static void break_down(const tl_tree *tree, const tl_tree_column *column, const tree_sums *sums,
                       tl_function_costs *costs)
{
    tl_index callers = {.arena = tree->arena}, callees = callers;
    const tl_tree_node *nodes = tree->nodes.items;
    memset(sums->apart, 0, tree->nodes.count * sizeof *sums->apart);
    for (size_t i = tree->nodes.count; i-- > 0;) {
        const tl_tree_node *node = &nodes[i];
        bool is_it = node->function == costs->function;
        double self = fmax(tl_tree_self(column, i), 0);
        sums->apart[i] += self;
        if (is_it) {
            costs->self += self;
            add_known(&costs->calls, node->calls);
            add_line(tree, costs, node, self, sums->apart[i]);
        }
        if (node->parent < 0)
            continue;
        if (is_it)
            add_call(tree, &callers, &costs->callers, nodes[node->parent].function, node,
                     sums->recurs[i] ? 0 : sums->totals[i]);
        else
            sums->apart[node->parent] += sums->apart[i];
        if (nodes[node->parent].function == costs->function)
            add_call(tree, &callees, &costs->callees, node->function, node,
                     is_it ? 0 : sums->apart[i]);
    }
    TL_SORT_FALLING(tree->arena, &costs->callers, cost);
    TL_SORT_FALLING(tree->arena, &costs->callees, cost);
}

static bool answers_to(const char *name, const char *patterns, const char *brief)
{
    if (strcmp(name, patterns) == 0 || strcmp(name, brief) == 0)
        return true;
    for (const char *part = name; part; part = tl_past(part, "::"))
        if (tl_patterns_admit(patterns, part))
            return !tl_patterns_reject(patterns, name);
    return false;
}

tl_functions_costs tl_functions_named(const tl_tree *tree, const tl_tree_column *column,
                                      const char *patterns, size_t limit)
{
    tl_arena *arena = tree->arena;
    tree_sums sums = {tl_tree_totals(tree, column), tl_tree_recursions(tree),
                      tl_arena_alloc(arena, tree->nodes.count, sizeof *sums.apart)};
    double *totals = tl_arena_alloc(arena, tree->functions.count, sizeof *totals);
    const char *brief = tl_brief_function(arena, patterns);
    tl_functions_costs found = {0};
    if (arena->failed)
        return found;
    for (size_t i = 0; i < tree->nodes.count; i++)
        totals[tree->nodes.items[i].function] += sums.recurs[i] ? 0 : sums.totals[i];
    for (size_t i = 0; i < tree->functions.count; i++)
        if (answers_to(tree->functions.items[i].name, patterns, brief))
            TL_APPEND(arena, &found, {i, .total = totals[i], .calls = NAN});
    TL_SORT_FALLING(arena, &found, total);
    found.count = TL_MIN(found.count, limit);
    TL_EACH(costs, &found)
        break_down(tree, column, &sums, costs);
    return found;
}

/* The alignment is the one with the least sum of these. */
#define FOR_NO_PARTNER 0.6
#define FOR_MOVING 0.2
#define FOR_OTHER_TEXT 0.5

enum { MOST_ALIGNED_CELLS = 1 << 22 };

static double mismatch(const tl_line_cost *old, const tl_line_cost *new, int64_t shift)
{
    if (!old->line || !new->line)
        return old->line == new->line ? 0 : INFINITY;
    double moved = new->line - old->line == (uint64_t)shift ? 0 : FOR_MOVING;
    if (old->text && new->text && strcmp(old->text, new->text) == 0)
        return moved / 2;
    double sum = old->total + new->total;
    return moved + (sum > 0 ? fabs(new->total - old->total) / sum : 0) +
           (old->text && new->text ? FOR_OTHER_TEXT : 0);
}

/* For each pair of places, the least penalty of aligning what follows. NULL if that is too much. */
static double *rate_alignments(tl_arena *arena, const tl_line_costs *old, const tl_line_costs *new,
                               int64_t shift)
{
    size_t width = new->count + 1, cells = (old->count + 1) * width;
    double *least = cells > MOST_ALIGNED_CELLS ? NULL : tl_arena_alloc(arena, cells, sizeof *least);
    for (size_t cell = cells - 1; least && cell-- > 0;) {
        size_t i = cell / width, j = cell % width;
        least[cell] = FOR_NO_PARTNER + fmin(i < old->count ? least[cell + width] : INFINITY,
                                            j < new->count ? least[cell + 1] : INFINITY);
        if (i < old->count && j < new->count)
            least[cell] = fmin(least[cell], least[cell + width + 1] +
                                                mismatch(&old->items[i], &new->items[j], shift));
    }
    return least;
}

tl_line_pairs tl_lines_align(tl_arena *arena, const tl_line_costs *old, const tl_line_costs *new,
                             int64_t shift)
{
    const double *least = rate_alignments(arena, old, new, shift);
    size_t width = new->count + 1;
    tl_line_pairs pairs = {0};
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        tl_line_pair pair = {i < old->count ? &old->items[i] : NULL,
                             j < new->count ? &new->items[j] : NULL};
        int order = 0; /* below 0, the old line goes alone; above, the new one */
        if (pair.old && pair.new &&least) {
            const double *here = &least[i * width + j];
            if (here[width + 1] + mismatch(pair.old, pair.new, shift) > *here)
                order = here[width] <= here[1] ? -1 : 1;
        } else if (pair.old && pair.new) {
            order = TL_ORDER(pair.old->line + (uint64_t)shift, pair.new->line);
        }
        pair = (tl_line_pair){order > 0 ? NULL : pair.old, order < 0 ? NULL : pair.new};
        i += pair.old != NULL;
        j += pair.new != NULL;
        TL_APPEND(arena, &pairs, pair);
    }
    return pairs;
}
