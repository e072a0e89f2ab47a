/* Finds the functions that only the old side has, and that the new side has under other names. */
#include "command/compare/attribution.h"
#include "core/base/sort.h"
#include "core/base/strings.h"
#include <math.h>

/* The evidence for a pair is added up, and must come to ENOUGH. An equal cost is enough alone. */
#define ENOUGH 1.0
#define FOR_EQUAL_COST 2.0
#define FOR_LIKE_COST 0.5 /* at most, as are the rest */
#define FOR_LIKE_NAME 1.0
#define FOR_SAME_CALLER 0.45
#define FOR_SAME_CALLS 0.3
#define FOR_SAME_LINE 0.6
#define EQUAL_COSTS 0.995

/* Of each side, only this many of the costliest are tried. */
enum { MOST_CANDIDATES = 300, LONGEST_COMPARED_NAME = 64 };

typedef TL_LIST(const tl_own_function *) candidates;

static int by_cost(const void *left, const void *right, TL_UNUSED const void *context)
{
    const tl_own_function *a = *(const tl_own_function *const *)left,
                          *b = *(const tl_own_function *const *)right;
    return TL_ORDER(b->costs[TL_OLD] + b->costs[TL_NEW], a->costs[TL_OLD] + a->costs[TL_NEW]);
}

static candidates only_on(const tl_blame *blame, int side)
{
    candidates found = {0};
    TL_EACH(function, &blame->functions)
        if (function->sides[side] && !function->sides[!side] && !function->is_library)
            TL_APPEND(blame->arena, &found, function);
    TL_SORT(blame->arena, &found, by_cost);
    found.count = TL_MIN(found.count, MOST_CANDIDATES);
    return found;
}

static const char *last_part(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* The longest run of letters that the two share, as a share of the shorter. */
static double name_likeness(const char *a, const char *b)
{
    enum { SHORTEST_TELLING = 3, LOWER_CASE_BIT = 0x20 };
    a = last_part(a);
    b = last_part(b);
    size_t a_length = strnlen(a, LONGEST_COMPARED_NAME),
           b_length = strnlen(b, LONGEST_COMPARED_NAME);
    size_t longest = 0;
    for (size_t i = 0; i + longest < a_length; i++) {
        for (size_t j = 0; j + longest < b_length; j++) {
            size_t run = 0;
            while (i + run < a_length && j + run < b_length &&
                   (a[i + run] | LOWER_CASE_BIT) == (b[j + run] | LOWER_CASE_BIT))
                run++;
            longest = TL_MAX(longest, run);
        }
    }
    if (longest < SHORTEST_TELLING || strstr(a, "+0x"))
        return 0;
    return (double)longest / (double)TL_MIN(a_length, b_length);
}

/* Callers that are each on one side only may be a renaming themselves. */
static bool share_a_caller(const tl_blame *blame, const tl_own_function *old,
                           const tl_own_function *new)
{
    enum { MOST_CALLERS = 8 };
    for (size_t i = 0; i < MOST_CALLERS && i < old->callers.count; i++) {
        for (size_t j = 0; j < MOST_CALLERS && j < new->callers.count; j++) {
            size_t was = blame->parts.items[old->callers.items[i]].owner,
                   is = blame->parts.items[new->callers.items[j]].owner;
            if (was == is || (!blame->functions.items[was].sides[TL_NEW] &&
                              !blame->functions.items[is].sides[TL_OLD]))
                return true;
        }
    }
    return !old->callers.count && !new->callers.count;
}

static double evidence(const tl_blame *blame, const tl_own_function *old,
                       const tl_own_function *new)
{
    const tl_tree_function *was = old->sides[TL_OLD], *is = new->sides[TL_NEW];
    double greater = fmax(old->costs[TL_OLD], new->costs[TL_NEW]);
    double ratio = greater > 0 ? fmin(old->costs[TL_OLD], new->costs[TL_NEW]) / greater : 0;
    bool is_same_line = was->line && was->line == is->line &&
                        strcmp(tl_base_name(was->file), tl_base_name(is->file)) == 0;
    return (ratio >= EQUAL_COSTS ? FOR_EQUAL_COST : FOR_LIKE_COST * ratio) +
           FOR_LIKE_NAME * pow(name_likeness(old->name, new->name), 2) +
           FOR_SAME_CALLER * share_a_caller(blame, old, new) +
           FOR_SAME_CALLS * (old->calls[TL_OLD] > 0 && old->calls[TL_OLD] == new->calls[TL_NEW]) +
           FOR_SAME_LINE * is_same_line;
}

typedef struct candidate_pair {
    size_t old, new;
    double evidence;
} candidate_pair;

tl_renamings tl_blame_find_renamings(const tl_blame *blame)
{
    candidates olds = only_on(blame, TL_OLD), news = only_on(blame, TL_NEW);
    TL_LIST(candidate_pair) pairs = {0};
    for (size_t i = 0; i < olds.count; i++) {
        for (size_t j = 0; j < news.count; j++) {
            candidate_pair pair = {i, j, evidence(blame, olds.items[i], news.items[j])};
            if (pair.evidence >= ENOUGH)
                TL_APPEND(blame->arena, &pairs, pair);
        }
    }
    TL_SORT_FALLING(blame->arena, &pairs, evidence);
    tl_renamings renamings = {0};
    TL_EACH(pair, &pairs) {
        const tl_own_function **old = &olds.items[pair->old], **new = &news.items[pair->new];
        if (*old && *new) {
            TL_APPEND(blame->arena, &renamings, {(*old)->name, (*new)->name});
            *old = *new = NULL;
        }
    }
    return renamings;
}
