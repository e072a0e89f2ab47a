/* Exact instructions by function and by source line. */
#include "core/base/strings.h"
#include "core/view/table.h"
#include "core/view/text.h"
#include "core/view/units.h"
#include <string.h>

enum { USUAL_ROWS = 10 };

static void put_cost(tl_table *table, const tl_run_cost *cost, double whole, bool by_line)
{
    tl_table_row(table);
    if (by_line)
        tl_table_format(table, TL_PLAIN, "%s:%llu", tl_base_name(cost->file),
                        (unsigned long long)cost->line);
    else
        tl_table_cell(table, TL_PLAIN, cost->name);
    tl_table_cell(table, TL_PLAIN, tl_in_full(cost->instructions, "count").text);
    tl_table_cell(table, TL_PLAIN, tl_percent(cost->instructions / whole).text);
    tl_table_format(table, TL_DIM, "%.40s", by_line ? cost->name : tl_base_name(cost->module));
}

static void put_costs(tl_page *page, const tl_run_costs *costs, double whole, size_t limit,
                      bool by_line)
{
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, by_line ? "line" : "function");
    tl_table_column(&table, TL_RIGHT, "instructions");
    tl_table_column(&table, TL_RIGHT, "share");
    tl_table_column(&table, TL_LEFT, by_line ? "function" : "module");
    for (size_t i = 0; i < costs->count && i < limit; i++)
        put_cost(&table, &costs->items[i], whole, by_line);
    tl_table_draw(&table);
    if (costs->count > limit)
        tl_page_line(page, TL_DIM, 0, "and %zu more, which `tally report --limit N` shows",
                     costs->count - limit);
}

void tl_text_code(tl_page *page, const char *title, const tl_run_code *code, const tl_view *view)
{
    size_t limit = view->limit ? (size_t)view->limit : USUAL_ROWS;
    double whole = 0;
    TL_EACH(function, &code->functions)
        whole += function->instructions;
    if (title && !code->functions.count && !code->missing)
        return;
    tl_page_gap(page);
    if (title)
        tl_page_line(page, TL_BOLD, 0, "%s, per step:", title);
    put_costs(page, &code->functions, whole, limit, false);
    tl_page_gap(page);
    put_costs(page, &code->lines, whole, limit, true);
    tl_page_gap(page);
    if (code->missing)
        tl_page_line(page, TL_DIM, 0, "Functions and lines: %s.", code->missing);
    if (code->start)
        tl_page_line(page, TL_DIM, 0, "Counted from %s, at CPU level %s.", code->start,
                     code->cpu_level ? code->cpu_level : "unknown");
}
