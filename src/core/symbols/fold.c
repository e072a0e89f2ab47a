#include "core/symbols/fold.h"

#include "core/base/memory.h"
#include "core/base/strings.h"

#include <stdlib.h>
#include <string.h>

static int compare_places(const void *left, const void *right)
{
    const tl_cost *a = left, *b = right;
    int order = tl_compare_text(a->module, b->module);
    if (!order)
        order = tl_compare_text(a->name, b->name);
    if (!order)
        order = tl_compare_text(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int compare_costs(const void *left, const void *right)
{
    const tl_cost *a = left, *b = right;
    if (a->instructions != b->instructions)
        return a->instructions > b->instructions ? -1 : 1;
    return compare_places(a, b);
}

static void add_cost(tl_cost *sum, const tl_cost *cost)
{
    sum->instructions += cost->instructions;
    for (size_t i = 0; i < TL_SIM_COUNTS; i++)
        sum->simulated.value[i] += cost->simulated.value[i];
}

static bool is_nothing(const tl_cost *cost)
{
    static const tl_sim_costs none;
    return !cost->instructions && memcmp(&cost->simulated, &none, sizeof none) == 0;
}

/* Adds up costs of one place, drops those that come to nothing, and puts the largest first. */
static void rank(tl_cost_list *list)
{
    tl_cost *costs = list->items;
    size_t count = list->count, kept = 0;
    if (!count)
        return;
    qsort(costs, count, sizeof *costs, compare_places);
    for (size_t i = 0; i < count;) {
        tl_cost sum = costs[i++];
        while (i < count && compare_places(&sum, &costs[i]) == 0)
            add_cost(&sum, &costs[i++]);
        if (!is_nothing(&sum))
            costs[kept++] = sum;
    }
    qsort(costs, kept, sizeof *costs, compare_costs);
    list->count = kept;
}

/* The latest function with no name. Addresses come in order, so one is enough. */
typedef struct {
    const char *module, *label;
    uint64_t start;
} nameless;

static const char *label_of(tl_arena *arena, tl_symbols *symbols, const char *module,
                            uint64_t offset, nameless *latest)
{
    if (module[0] == '[')
        return module; /* generated code, whose addresses say nothing */
    uint64_t start = tl_symbols_function_start(symbols, module, offset);
    if (latest->module != module || latest->start != start)
        *latest = (nameless){module, tl_function_label(arena, module, start), start};
    return latest->label;
}

static tl_cost *last_in_function(const tl_cost_list *list, const tl_cost *cost)
{
    tl_cost *last = list->count ? &list->items[list->count - 1] : NULL;
    return last && last->name == cost->name && last->module == cost->module ? last : NULL;
}

tl_costs tl_costs_fold(tl_arena *arena, tl_symbols *symbols, const tl_exact_profile *profile)
{
    tl_costs costs = {0};
    nameless latest = {0};
    uint64_t latest_symbol = 0;
    for (size_t i = 0; i < profile->address_count; i++) {
        const tl_exact_address *at = &profile->addresses[i];
        const char *module = profile->modules[at->module];
        tl_frame frame = tl_symbols_find(symbols, module, at->offset);
        tl_cost cost = {frame.function, module, frame.file, frame.line, .instructions = at->count};
        if (profile->simulated)
            cost.simulated = profile->simulated[i];
        if (!cost.name)
            cost.name = label_of(arena, symbols, module, at->offset, &latest);
        tl_cost *line = last_in_function(&costs.lines, &cost);
        if (!cost.file)
            cost.file = frame.start_file;
        else if (line && line->file == cost.file && line->line == cost.line)
            add_cost(line, &cost);
        else
            TL_APPEND(arena, &costs.lines, cost);
        tl_cost *function = last_in_function(&costs.functions, &cost);
        if (function && frame.start == latest_symbol) /* neighbours can have one name */
            add_cost(function, &cost);
        else
            TL_APPEND(arena, &costs.functions, cost);
        latest_symbol = frame.start;
    }
    rank(&costs.functions);
    rank(&costs.lines);
    return costs;
}
