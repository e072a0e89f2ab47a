/* Exact instructions by function and line. They are whole numbers, so the sums are exact. */
#include "core/base/index.h"
#include "core/base/strings.h"
#include "core/run/merge/combine.h"
#include <stdlib.h>
#include <string.h>

static int by_cost(const void *left, const void *right)
{
    const tl_run_cost *a = left, *b = right;
    int order = (a->instructions < b->instructions) - (a->instructions > b->instructions);
    order = order ? order : tl_compare_text(a->name, b->name);
    order = order ? order : tl_compare_text(a->module, b->module);
    order = order ? order : tl_compare_text(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static void add_costs(tl_index *index, tl_run_costs *into, const tl_run_costs *from)
{
    TL_EACH(cost, from) {
        const char *key =
            tl_arena_format(index->arena, "%s\n%s\n%s", cost->name,
                            cost->module ? cost->module : "", cost->file ? cost->file : "");
        size_t at = tl_index_of(index, key, cost->line);
        if (at < into->count)
            into->items[at].instructions += cost->instructions;
        else
            TL_APPEND(index->arena, into, *cost);
    }
}

static void sort(tl_run_costs *costs)
{
    if (costs->count)
        qsort(costs->items, costs->count, sizeof *costs->items, by_cost);
}

void tl_combine_code(tl_run *into, const tl_merge_input *inputs, size_t count)
{
    tl_index functions = {.arena = &into->arena}, lines = functions;
    tl_run_code *sum = NULL;
    for (size_t i = 0; i < count; i++) {
        const tl_run_code *code = inputs[i].saved.run.exact;
        if (!code || (!sum && !(sum = tl_shape_new(&tl_code_shape, &into->arena))))
            continue;
        if (sum->cpu_level && tl_compare_text(sum->cpu_level, code->cpu_level) != 0)
            tl_merge_warn(into, "the parts were counted at different CPU levels");
        sum->cpu_level = sum->cpu_level ? sum->cpu_level : code->cpu_level;
        sum->start = sum->start ? sum->start : code->start;
        sum->missing = sum->missing ? sum->missing : code->missing;
        sum->processes += code->processes;
        add_costs(&functions, &sum->functions, &code->functions);
        add_costs(&lines, &sum->lines, &code->lines);
    }
    if (sum) {
        sort(&sum->functions);
        sort(&sum->lines);
    }
    into->exact = sum;
}
