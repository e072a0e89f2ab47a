#include "core/run/code.h"

#include "core/base/index.h"
#include "core/run/metric.h"
#include <string.h>

static const tl_field cost_fields[] = {
    TL_FIELD(tl_run_cost, name, TL_STRING, TL_REQUIRED, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_cost, module, TL_STRING, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_cost, file, TL_STRING, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_cost, line, TL_INTEGER, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_cost, instructions, TL_NUMBER, TL_REQUIRED),
    TL_FIELD(tl_run_cost, simulated, TL_AMOUNTS),
};
static const tl_shape cost_shape = TL_SHAPE(tl_run_cost, cost_fields);

static const tl_field code_fields[] = {
    TL_FIELD(tl_run_code, cpu_level, TL_STRING),
    TL_FIELD(tl_run_code, start, TL_STRING),
    TL_FIELD(tl_run_code, processes, TL_INTEGER),
    TL_FIELD(tl_run_code, warm_up_steps, TL_INTEGER),
    TL_FIELD(tl_run_code, simulated_steps, TL_INTEGER),
    TL_FIELD(tl_run_code, functions, TL_ARRAY, TL_OPTIONAL, &cost_shape),
    TL_FIELD(tl_run_code, lines, TL_ARRAY, TL_OPTIONAL, &cost_shape),
    TL_FIELD(tl_run_code, paths, TL_OBJECT, TL_OPTIONAL, &tl_paths_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_code, missing, TL_STRING),
};
const tl_shape tl_code_shape = TL_SHAPE(tl_run_code, code_fields);

bool tl_code_is_simulated(const tl_run_code *code)
{
    TL_EACH(function, &code->functions)
        if (function->simulated.count)
            return true;
    return false;
}

double tl_cost_value(const tl_run_cost *cost, const char *metric)
{
    if (strcmp(metric, TL_METRIC_INSTRUCTIONS) == 0)
        return cost->instructions;
    const tl_amount *amount = TL_FIND(&cost->simulated, metric);
    return amount ? amount->value : 0;
}

static const char *place_key(tl_arena *arena, const tl_run_cost *cost, bool with_file)
{
    return tl_arena_format(arena, "%s\n%s\n%s", cost->name, cost->module ? cost->module : "",
                           with_file && cost->file ? cost->file : "");
}

/* Finds the cost at the same place, among those that have no simulated costs yet. */
typedef struct cost_finder {
    tl_index index;
    TL_LIST(size_t) places; /* of each key's first cost in the list, plus one */
} cost_finder;

static size_t *slot_for(cost_finder *finder, const tl_run_cost *cost, bool with_line)
{
    return TL_INDEXED(&finder->index, &finder->places,
                      place_key(finder->index.arena, cost, with_line),
                      with_line ? cost->line + 1 : 0);
}

/* A function's line is the first that ran, which two runs may disagree on. So the line only tells
 * apart functions of one name. */
static void add_simulated(tl_arena *arena, tl_run_costs *into, const tl_run_costs *from,
                          bool are_functions)
{
    tl_arena scratch = {0};
    cost_finder finder = {.index.arena = &scratch};
    for (size_t i = 0; i < into->count; i++) {
        for (int with_line = !are_functions; with_line <= 1; with_line++) {
            size_t *slot = slot_for(&finder, &into->items[i], with_line);
            if (slot && !*slot)
                *slot = i + 1;
        }
    }
    TL_EACH(cost, from) {
        size_t *slot = slot_for(&finder, cost, true);
        if (slot && !*slot && are_functions)
            slot = slot_for(&finder, cost, false);
        if (slot && *slot && !into->items[*slot - 1].simulated.count)
            into->items[*slot - 1].simulated = cost->simulated;
        else if (cost->simulated.count)
            TL_APPEND(arena, into,
                      {cost->name, cost->module, cost->file, cost->line, 0, cost->simulated});
    }
    arena->failed |= scratch.failed;
    tl_arena_free(&scratch);
}

void tl_code_add_simulated(tl_arena *arena, tl_run_code *code, const tl_run_code *simulated)
{
    add_simulated(arena, &code->functions, &simulated->functions, true);
    add_simulated(arena, &code->lines, &simulated->lines, false);
    code->paths = tl_paths_combine(arena, code->paths, simulated->paths, true);
}
