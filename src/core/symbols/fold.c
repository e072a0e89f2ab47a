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
static size_t rank(tl_cost *costs, size_t count)
{
    size_t kept = 0;
    qsort(costs, count, sizeof *costs, compare_places);
    for (size_t i = 0; i < count;) {
        tl_cost sum = costs[i++];
        while (i < count && compare_places(&sum, &costs[i]) == 0)
            add_cost(&sum, &costs[i++]);
        if (!is_nothing(&sum))
            costs[kept++] = sum;
    }
    qsort(costs, kept, sizeof *costs, compare_costs);
    return kept;
}

/* The latest function with no name. Addresses come in order, so one is enough. */
typedef struct {
    const char *module, *label;
    uint64_t start;
} nameless;

static const char *label_of(tl_symbols *symbols, const char *module, uint64_t offset,
                            nameless *latest)
{
    if (module[0] == '[')
        return module; /* generated code, whose addresses say nothing */
    uint64_t start = tl_symbols_function_start(symbols, module, offset);
    if (latest->module != module || latest->start != start)
        *latest = (nameless){module, tl_symbols_label(symbols, module, start), start};
    return latest->label;
}

static void add_line(tl_costs *costs, tl_cost cost)
{
    tl_cost *last = costs->line_count ? &costs->lines[costs->line_count - 1] : NULL;
    if (last && last->name == cost.name && last->module == cost.module && last->file == cost.file &&
        last->line == cost.line)
        add_cost(last, &cost);
    else
        costs->lines[costs->line_count++] = cost;
}

/* Neighbours can have one name, so `is_same_symbol` says whether the latest one goes on. */
static void add_function(tl_costs *costs, tl_cost cost, bool is_same_symbol)
{
    tl_cost *last = costs->function_count ? &costs->functions[costs->function_count - 1] : NULL;
    if (last && is_same_symbol && last->name == cost.name && last->module == cost.module)
        add_cost(last, &cost);
    else
        costs->functions[costs->function_count++] = cost;
}

int tl_costs_fold(tl_costs *costs, tl_symbols *symbols, const tl_exact_profile *profile)
{
    size_t count = profile->address_count;
    *costs = (tl_costs){.mapped_size = 2 * count * sizeof(tl_cost)};
    if (!count)
        return 0;
    costs->functions = tl_map(costs->mapped_size);
    if (!costs->functions)
        return -ENOMEM;
    costs->lines = costs->functions + count;

    nameless latest = {0};
    uint64_t latest_symbol = 0;
    for (const tl_exact_address *at = profile->addresses; at < profile->addresses + count; at++) {
        const char *module = profile->modules[at->module];
        tl_frame frame = tl_symbols_find(symbols, module, at->offset);
        tl_cost cost = {frame.function, module, frame.file, frame.line, .instructions = at->count};
        if (profile->simulated)
            cost.simulated = profile->simulated[at - profile->addresses];
        if (!cost.name)
            cost.name = label_of(symbols, module, at->offset, &latest);
        if (!cost.name) {
            tl_costs_release(costs);
            return -ENOMEM;
        }
        if (cost.file)
            add_line(costs, cost);
        else
            cost.file = frame.start_file;
        add_function(costs, cost, frame.start == latest_symbol);
        latest_symbol = frame.start;
    }
    costs->function_count = rank(costs->functions, costs->function_count);
    costs->line_count = rank(costs->lines, costs->line_count);
    return 0;
}

void tl_costs_release(tl_costs *costs)
{
    if (costs->functions)
        tl_unmap(costs->functions, costs->mapped_size);
    *costs = (tl_costs){0};
}
