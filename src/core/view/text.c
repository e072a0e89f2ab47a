#include "core/view/text.h"

#include "core/view/table.h"
#include "core/view/units.h"
#include <math.h>

static void put_title(tl_page *page, const tl_run *run)
{
    tl_text title = {0};
    const tl_program *program = run->program;
    if (program && program->arguments.count && !run->benchmarks.count) {
        TL_EACH(argument, &program->arguments)
            tl_text_format(&title, "%s%.200s", title.length ? " " : "", *argument);
    } else if (program && program->name) {
        tl_text_put(&title, program->name);
    }
    if (run->label)
        tl_text_format(&title, "%s[%s]", title.length ? " " : "", run->label);
    if (run->machine && run->machine->cpu)
        tl_text_format(&title, "%son %s", title.length ? " " : "", run->machine->cpu);
    if (title.length)
        tl_page_line(page, TL_BOLD, 0, "%s", title.bytes);
    tl_text_free(&title);
}

static void put_total(tl_table *table, const tl_run *run, const tl_amount *total)
{
    const tl_run_metric *metric = TL_FIND(&run->metrics, total->name);
    const char *unit = tl_run_unit(run, total->name);
    bool scaled = metric && metric->coverage < 1;
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, total->name);
    tl_table_format(table, TL_PLAIN, "%s%s", scaled ? "~" : "",
                    tl_in_full(total->value, unit).text);
    if (scaled)
        tl_table_format(table, TL_YELLOW, "estimated: counted %s of the time",
                        tl_percent(metric->coverage).text);
    else if (metric && !metric->unsteady && metric->low < metric->high)
        tl_table_format(table, TL_DIM, "from %s to %s", tl_in_full(metric->low, unit).text,
                        tl_in_full(metric->high, unit).text);
    if (metric && metric->unsteady)
        tl_table_note(table, TL_YELLOW,
                      tl_arena_format(&table->page->scratch, "unsteady, from %s to %s: %s",
                                      tl_in_full(metric->low, unit).text,
                                      tl_in_full(metric->high, unit).text, metric->unsteady));
}

static void put_totals(tl_page *page, const tl_run *run)
{
    tl_table table = {.page = page};
    tl_table_column(&table, TL_LEFT, "");
    tl_table_column(&table, TL_RIGHT, "");
    tl_table_column(&table, TL_LEFT, "");
    TL_EACH(total, &run->totals)
        if (!isnan(total->value))
            put_total(&table, run, total);
    tl_page_gap(page);
    tl_table_draw(&table);
}

void tl_report_text(tl_page *page, const tl_run *run, const tl_view *view)
{
    put_title(page, run);
    put_totals(page, run);
    tl_text_benchmarks(page, run, view);
    TL_EACH(benchmark, &run->benchmarks)
        if (view->code && benchmark->exact)
            tl_text_code(page, benchmark->name, benchmark->exact, view);
    tl_text_profile(page, run, view);
    tl_text_stacks(page, run, view);
    if (run->exact)
        tl_text_code(page, NULL, run->exact, view);
    tl_page_gap(page);
    tl_text_scopes(page, run);
    TL_EACH(warning, &run->warnings)
        tl_page_line(page, TL_YELLOW, 0, "Warning: %s", *warning);
}

tl_page tl_names_page(const tl_run *run)
{
    tl_page page = {0};
    TL_EACH(benchmark, &run->benchmarks) {
        tl_text_visible(&page.text, benchmark->name);
        tl_text_put(&page.text, "\n");
    }
    return page;
}
