/* Moves each function's change to the function that answers for it. Nothing is made or lost. */
#include "command/compare/attribution.h"

#include "core/base/sort.h"
#include <math.h>
#include <string.h>

/* A change smaller than this share of the greatest is not followed any further. */
#define NEGLIGIBLE 0.002

/* A rise and a fall that are this much alike are taken for one piece of code that moved. */
#define ALIKE 0.9

enum { DEEPEST_CALLER = 64, MOST_NETTED = 200 };

static double share_of(double part, double whole)
{
    return whole != 0 && part / whole > 0 ? fmin(part / whole, 1) : 0;
}

static void add_change(tl_change_sum *into, const tl_change_sum *from, double share)
{
    into->old += from->old * share;
    for (size_t i = 0; i < TL_CHANGE_FIGURES; i++)
        into->by[i] += from->by[i] * share;
}

static tl_change_sum take_change(tl_change_sum *from, double share)
{
    tl_change_sum taken = {0};
    add_change(&taken, from, share);
    add_change(from, &taken, -1);
    return taken;
}

/* How far down its file a function has moved. */
static uint64_t lines_moved(const tl_own_function *function)
{
    return tl_is_one_sided(function)
               ? 0
               : function->sides[TL_NEW]->line - function->sides[TL_OLD]->line;
}

tl_line_pairs tl_part_lines(const tl_blame *blame, const tl_code_part *part)
{
    return tl_lines_align(blame->arena, &part->lines[TL_OLD], &part->lines[TL_NEW],
                          (int64_t)lines_moved(&blame->functions.items[part->owner]));
}

/* Inlined code has no calls to count. But if it only runs more often, every line grows; so the line
 * that changed least tells how much more. One line alone tells that only if it is still as many
 * instructions. */
static double frequency_by_lines(const tl_own_function *function)
{
    const tl_line_costs *old = &function->work[TL_OLD], *new = &function->work[TL_NEW];
    uint64_t moved = lines_moved(function);
    double least = INFINITY, greatest = 0;
    size_t common = 0;
    for (size_t i = 0, j = 0; i < old->count; i++) {
        while ((j < new->count) && (new->items[j].line < old->items[i].line + moved))
            j++;
        if (j == new->count || new->items[j].line != old->items[i].line + moved)
            continue;
        least = fmin(least, new->items[j].total / old->items[i].total);
        greatest = fmax(greatest, new->items[j].total / old->items[i].total);
        common++;
    }
    bool is_same_code = function->sides[TL_OLD]->size &&
                        function->sides[TL_OLD]->size == function->sides[TL_NEW]->size;
    if (common < (is_same_code ? 1 : 2) || 4 * common < 3 * TL_MAX(old->count, new->count))
        return 0;
    if (least > 1)
        return least;
    return greatest < 1 ? greatest : 0;
}

/* It also runs more often if it is called from a line that did not call it before. */
static double frequency_by_sites(const tl_blame *blame, const tl_own_function *function)
{
    double all[TL_SIDES] = {0}, kept[TL_SIDES] = {0};
    TL_EACH(index, &function->callers) {
        tl_line_pairs sites = tl_part_lines(blame, &blame->parts.items[*index]);
        TL_EACH(site, &sites) {
            const tl_line_cost *lines[TL_SIDES] = {site->old, site->new};
            for (int side = 0; side < TL_SIDES; side++) {
                all[side] += lines[side] ? lines[side]->total : 0;
                kept[side] += lines[side] && lines[!side] ? lines[side]->total : 0;
            }
        }
    }
    if (kept[TL_OLD] == 0 || kept[TL_NEW] == 0 ||
        (all[TL_OLD] == kept[TL_OLD] && all[TL_NEW] == kept[TL_NEW]))
        return 0;
    return all[TL_NEW] / kept[TL_NEW] * kept[TL_OLD] / all[TL_OLD];
}

static const tl_own_function *main_caller(const tl_blame *blame, const tl_own_function *function)
{
    const tl_code_part *costliest = NULL;
    TL_EACH(index, &function->callers) {
        const tl_code_part *call = &blame->parts.items[*index];
        if (!costliest || call->costs[TL_OLD] > costliest->costs[TL_OLD])
            costliest = call;
    }
    return costliest ? &blame->functions.items[costliest->owner] : NULL;
}

static double inlined_frequency(const tl_blame *blame, const tl_own_function *function)
{
    const tl_own_function *caller = main_caller(blame, function);
    double frequency = frequency_by_sites(blame, function);
    frequency = frequency > 0 ? frequency : frequency_by_lines(function);
    return frequency > 0 || !caller ? frequency : caller->frequency;
}

/* Callers mostly come before their callees in the list, and so have their frequencies first. */
static void find_frequencies(tl_blame *blame, const tl_blame *counted)
{
    TL_EACH(function, &blame->functions) {
        const tl_own_function *known =
            counted ? TL_FIND(&counted->functions, function->name) : NULL;
        bool is_inlined = function->is_inlined[TL_OLD] || function->is_inlined[TL_NEW];
        if (known)
            function->frequency = known->frequency;
        else if (tl_is_one_sided(function))
            function->frequency = 0;
        else if (!is_inlined && function->calls[TL_OLD] > 0)
            function->frequency = function->calls[TL_NEW] / function->calls[TL_OLD];
        else if (is_inlined)
            function->frequency = inlined_frequency(blame, function);
    }
}

/* The compiler writes and calls these for a copy or a temporary, so their caller is what to change.
 */
static bool is_special_member(const char *name)
{
    const char *colon = strrchr(name, ':');
    if (!colon || colon - name < 2)
        return name[0] == '~';
    size_t length = strlen(colon + 1), before = (size_t)(colon - 1 - name);
    return colon[1] == '~' || strcmp(colon + 1, "operator=") == 0 ||
           (before >= length && strncmp(&name[before - length], &name[before + 2], length) == 0);
}

/* How much of a change from `old` comes of the function's running more or less often. A function
 * that is on one side only answers for itself, unless its caller is too, or it is inlined there. */
static double share_for_callers(const tl_blame *blame, const tl_own_function *function, double old,
                                double change)
{
    if (function->frequency > 0)
        return share_of(old * (function->frequency - 1), change);
    if (!tl_is_one_sided(function))
        return 0;
    TL_EACH(index, &function->callers)
        if (!tl_is_one_sided(&blame->functions.items[blame->parts.items[*index].owner]) &&
            !is_special_member(function->name) && !function->is_inlined[TL_OLD] &&
            !function->is_inlined[TL_NEW])
            return 0;
    return 1;
}

static double call_change(const tl_code_part *call, double direction)
{
    double change = call->costs[TL_NEW] - call->costs[TL_OLD];
    return change * direction > 0 ? change : 0;
}

static double callers_change(const tl_blame *blame, const tl_own_function *function,
                             double direction)
{
    double sum = 0;
    TL_EACH(index, &function->callers)
        sum += call_change(&blame->parts.items[*index], direction);
    return sum;
}

typedef struct passing {
    tl_blame *blame;
    double negligible;
    const tl_own_function *origin;
} passing;

bool tl_only_stalls_differ(const tl_own_function *function)
{
    const double *by = function->change.by;
    return !tl_is_one_sided(function) && fabs(by[TL_OF_INSTRUCTIONS]) < 1 &&
           fabs(by[TL_OF_MEMORY] + by[TL_OF_BRANCHES]) > fabs(by[TL_OF_COMPUTE] + by[TL_OF_KERNEL]);
}

const char *tl_main_kernel_entry(const tl_own_function *function, double direction)
{
    const tl_kernel_entry *chief = NULL;
    TL_EACH(entry, &function->kernel)
        if (entry->change * direction > (chief ? chief->change * direction : 0))
            chief = entry;
    return chief ? chief->name : NULL;
}

/* Shares a change among the callers whose calls moved the same way. Some caller's must have. */
static void pass_to_callers(const passing *p, const tl_own_function *function,
                            const tl_change_sum *change, unsigned depth)
{
    tl_blame *blame = p->blame;
    double direction = change->by[TL_OF_METRIC], whole = callers_change(blame, function, direction);
    TL_EACH(index, &function->callers) {
        tl_code_part *call = &blame->parts.items[*index];
        tl_own_function *caller = &blame->functions.items[call->owner];
        double moved = call_change(call, direction);
        if (moved == 0)
            continue;
        tl_change_sum share = {0};
        add_change(&share, change, moved / whole);
        double onward = share_for_callers(blame, caller, call->costs[TL_OLD], moved);
        if (depth < DEEPEST_CALLER && fabs(share.by[TL_OF_METRIC]) * onward > p->negligible &&
            callers_change(blame, caller, direction) != 0) {
            tl_change_sum passed = take_change(&share, onward);
            pass_to_callers(p, caller, &passed, depth + 1);
        }
        add_change(&caller->change, &share, 1);
        call->change += share.by[TL_OF_METRIC];
        const char *entry = tl_main_kernel_entry(p->origin, share.by[TL_OF_SYSCALLS]);
        if (entry && caller != p->origin)
            TL_APPEND(blame->arena, &caller->kernel, {entry, share.by[TL_OF_SYSCALLS]});
    }
}

static void pass_on_frequency(tl_blame *blame, double negligible)
{
    tl_change_sum *passed = tl_arena_alloc(blame->arena, blame->functions.count, sizeof *passed);
    for (size_t i = 0; passed && i < blame->functions.count; i++) {
        tl_own_function *function = &blame->functions.items[i];
        double change = tl_change_of(function);
        if (fabs(change) <= negligible / MOST_NETTED ||
            callers_change(blame, function, change) == 0)
            continue;
        double share = share_for_callers(blame, function, function->change.old, change);
        passed[i] = take_change(&function->change, share);
        /* What stays is what each part gained beyond running more often. */
        TL_EACH(index, &function->parts) {
            tl_code_part *part = &blame->parts.items[*index];
            if (part->own_callee < 0 && function->costs[TL_OLD] > 0)
                part->change -= share * change * part->costs[TL_OLD] / function->costs[TL_OLD];
        }
        if (share < 1)
            add_change(&function->change, &(tl_change_sum){.old = passed[i].old}, 1);
    }
    for (size_t i = 0; passed && i < blame->functions.count; i++)
        if (passed[i].by[TL_OF_METRIC] != 0)
            pass_to_callers(&(passing){blame, negligible, &blame->functions.items[i]},
                            &blame->functions.items[i], &passed[i], 0);
}

static bool calls(const tl_blame *blame, const tl_own_function *caller,
                  const tl_own_function *callee)
{
    TL_EACH(index, &callee->callers)
        if (&blame->functions.items[blame->parts.items[*index].owner] == caller)
            return true;
    return false;
}

/* Whether code was inlined, taken out into a function of its own, or moved. `lesser` is the one
 * with the smaller change. */
static bool is_move(const tl_blame *blame, const tl_own_function *greater,
                    const tl_own_function *lesser)
{
    double ratio = -tl_change_of(lesser) / tl_change_of(greater);
    if (!(ratio > 0 && ratio <= 1) || greater->is_library != lesser->is_library)
        return false;
    if (ratio >= ALIKE)
        return true;
    if (tl_is_one_sided(greater) && tl_is_one_sided(lesser) && main_caller(blame, greater) &&
        main_caller(blame, greater) == main_caller(blame, lesser))
        return true;
    return (tl_is_one_sided(lesser) && calls(blame, greater, lesser)) ||
           (tl_is_one_sided(greater) && calls(blame, lesser, greater));
}

static int by_size(const void *left, const void *right, TL_UNUSED const void *context)
{
    return TL_ORDER(fabs(tl_change_of(*(tl_own_function *const *)right)),
                    fabs(tl_change_of(*(tl_own_function *const *)left)));
}

static void cancel_moves(tl_blame *blame)
{
    TL_LIST(tl_own_function *) changed = {0};
    TL_EACH(function, &blame->functions)
        if (tl_change_of(function) != 0)
            TL_APPEND(blame->arena, &changed, function);
    TL_SORT(blame->arena, &changed, by_size);
    changed.count = TL_MIN(changed.count, MOST_NETTED);
    for (size_t i = 0; i < changed.count; i++) {
        for (size_t j = i + 1; j < changed.count; j++) {
            tl_own_function *greater = changed.items[i], *lesser = changed.items[j];
            if (by_size(&greater, &lesser, NULL) > 0) {
                greater = changed.items[j];
                lesser = changed.items[i];
            }
            if (!is_move(blame, greater, lesser))
                continue;
            add_change(&greater->change, &lesser->change, 1);
            greater->variance += lesser->variance;
            lesser->change = (tl_change_sum){0};
        }
    }
}

tl_blame tl_blame_change(tl_arena *arena, const tl_compared_tree trees[TL_SIDES],
                         const char *metric, const tl_blame *counted)
{
    tl_renamings renamings = {0};
    for (size_t i = 0; counted && i < counted->functions.count; i++)
        if (counted->functions.items[i].former_name)
            TL_APPEND(arena, &renamings,
                      {counted->functions.items[i].former_name, counted->functions.items[i].name});
    tl_blame blame = tl_blame_gather(arena, trees, metric, &renamings);
    if (!counted && !arena->failed && (renamings = tl_blame_find_renamings(&blame)).count)
        blame = tl_blame_gather(arena, trees, metric, &renamings);
    if (arena->failed)
        return (tl_blame){.arena = arena};
    double greatest = 0;
    TL_EACH(function, &blame.functions)
        greatest = fmax(greatest, fabs(tl_change_of(function)));
    find_frequencies(&blame, counted);
    pass_on_frequency(&blame, NEGLIGIBLE * greatest);
    cancel_moves(&blame);
    return blame;
}
