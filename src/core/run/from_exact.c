#include "core/run/from_exact.h"

#include "core/symbols/fold.h"

/* A large program runs tens of thousands of lines, and only the head of that list is ever read. */
enum { MOST_LINES = 2000 };

static void copy_costs(tl_arena *arena, tl_run_costs *to, const tl_cost *from, size_t count,
                       double steps)
{
    for (const tl_cost *cost = from; count--; cost++)
        TL_APPEND(arena, to,
                  {tl_arena_copy(arena, cost->name), tl_arena_copy(arena, cost->module),
                   tl_arena_copy(arena, cost->file), cost->line,
                   (double)cost->instructions / steps});
}

tl_run_code *tl_code_record(tl_arena *arena, const tl_exact_result *result,
                            struct tl_symbols **symbols, double steps)
{
    tl_run_code *code = tl_shape_new(&tl_code_shape, arena);
    if (!code)
        return NULL;
    code->cpu_level = tl_cpu_level_name(result->level);
    code->start = tl_arena_copy(arena, result->start);
    code->processes = result->processes;
    code->missing = tl_arena_copy(arena, result->profile_missing);
    tl_costs costs;
    if (!symbols || code->missing)
        return code;
    if ((!*symbols && tl_symbols_open(symbols)) ||
        tl_costs_fold(&costs, *symbols, &result->profile)) {
        code->missing = "memory ran out while they were being named";
        return code;
    }
    copy_costs(arena, &code->functions, costs.functions, costs.function_count, steps);
    copy_costs(arena, &code->lines, costs.lines, TL_MIN(costs.line_count, MOST_LINES), steps);
    code->missing = tl_arena_copy(arena, tl_symbols_why(*symbols));
    tl_costs_release(&costs);
    return code;
}
