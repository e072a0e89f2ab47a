#include "core/run/from_exact.h"

#include "core/run/metric.h"
#include "core/symbols/fold.h"

/* A large program runs tens of thousands of lines, and only the head of that list is ever read. */
enum { MOST_LINES = 2000 };

/* A line with few instructions is kept too if it has one in this many of the simulated cycles. */
enum { TELLING_PART = 5000 };

static void copy_cost(tl_arena *arena, tl_run_costs *to, const tl_cost *cost, double steps)
{
    tl_amounts simulated = {0};
    for (int field = TL_SIM_CYCLES; field < TL_SIM_COUNTS; field++)
        if (cost->simulated.value[field])
            TL_APPEND(arena, &simulated,
                      {tl_built_in_of(TL_FROM_SIMULATOR, field)->name,
                       (double)cost->simulated.value[field] / steps});
    TL_APPEND(arena, to,
              {tl_arena_copy(arena, cost->name), tl_arena_copy(arena, cost->module),
               tl_arena_copy(arena, cost->file), cost->line, (double)cost->instructions / steps,
               simulated});
}

static void copy_costs(tl_arena *arena, tl_run_code *code, const tl_costs *costs, double steps)
{
    int64_t cycles = 0;
    TL_EACH(function, &costs->functions) {
        copy_cost(arena, &code->functions, function, steps);
        cycles += function->simulated.value[TL_SIM_CYCLES];
    }
    for (size_t i = 0; i < costs->lines.count; i++)
        if (i < MOST_LINES || (cycles > 0 && costs->lines.items[i].simulated.value[TL_SIM_CYCLES] >
                                                 cycles / TELLING_PART))
            copy_cost(arena, &code->lines, &costs->lines.items[i], steps);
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
    if (!symbols || code->missing)
        return code;
    tl_arena scratch = {.failed = !*symbols && tl_symbols_open(symbols) != 0};
    tl_costs costs = {0};
    if (!scratch.failed)
        costs = tl_costs_fold(&scratch, *symbols, &result->profile);
    if (scratch.failed) {
        code->missing = "memory ran out while they were being named";
    } else {
        copy_costs(arena, code, &costs, steps > 0 ? steps : 1);
        code->paths = tl_paths_record(arena, &result->profile, *symbols, steps);
        code->missing = tl_arena_copy(arena, tl_symbols_why(*symbols));
    }
    tl_arena_free(&scratch);
    return code;
}
