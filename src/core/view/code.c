/* The sections of exact instructions, by function and by source line. */
#include "core/base/strings.h"
#include "core/view/text.h"

enum { USUAL_LIMIT = 10 };

static void put_costs(tl_page *page, const tl_section *section, const char *beside)
{
    const tl_layout_column columns[] = {
        {"instructions", TL_METRIC_INSTRUCTIONS, TL_IN_FULL},
        {"share", TL_METRIC_INSTRUCTIONS, TL_AS_SHARE | TL_OR_MISSING},
        {beside, "beside", TL_WORDS},
        {0}};
    tl_text_section(page, section,
                    &(tl_layout){section->kind->noun, columns, USUAL_LIMIT, TL_AND_MORE});
    tl_page_gap(page);
}

static void put_functions(tl_page *page, const tl_section *section)
{
    tl_page_gap(page);
    if (section->within)
        tl_page_line(page, TL_BOLD, 0, "%s, per step:", section->within);
    put_costs(page, section, "module");
}

static void put_lines(tl_page *page, const tl_section *section)
{
    const tl_run_code *code = section->source;
    put_costs(page, section, "function");
    if (code->missing)
        tl_page_line(page, TL_DIM, 0, "Functions and lines: %s.", code->missing);
    if (code->start)
        tl_page_line(page, TL_DIM, 0, "Counted from %s, at CPU level %s.", code->start,
                     code->cpu_level ? code->cpu_level : "unknown");
}

static void add_costs(tl_report *report, const tl_run_code *code, bool by_line, const char *within)
{
    static const tl_section_kind functions = {"function", "Instructions by function", "function",
                                              TL_LONG_TAIL, put_functions},
                                 lines = {"line", "Instructions by line", "line", TL_LONG_TAIL,
                                          put_lines};
    const tl_run_costs *costs = by_line ? &code->lines : &code->functions;
    tl_section *section = tl_section_add(report, by_line ? &lines : &functions, costs->count);
    section->source = code;
    section->within = within;
    section->note = within ? "Figures are per step." : NULL;
    TL_EACH(cost, costs) {
        tl_section_row *row = tl_row_add(section, cost->name, cost);
        row->detail = by_line ? cost->name : cost->module;
        if (by_line)
            row->name = tl_arena_format(report->arena, "%s:%llu", tl_base_name(cost->file),
                                        (unsigned long long)cost->line);
        tl_row_set(section, TL_METRIC_INSTRUCTIONS, "count", TL_RUNNING_TOTAL, cost->instructions);
        tl_row_set_text(section, "beside", TL_DIM,
                        tl_arena_format(report->arena, "%.40s",
                                        by_line ? cost->name : tl_base_name(cost->module)));
    }
    TL_EACH(column, &section->columns) {
        column->whole = 0;
        TL_EACH(function, &code->functions)
            column->whole += function->instructions;
    }
}

void tl_report_add_step_code(tl_report *report)
{
    TL_EACH(benchmark, &report->run->benchmarks) {
        const tl_run_code *code = benchmark->exact;
        if (!code || (!code->functions.count && !code->missing) ||
            (!report->view->code && !report->has_everything))
            continue;
        add_costs(report, code, false, benchmark->name);
        add_costs(report, code, true, benchmark->name);
    }
}

void tl_report_add_code(tl_report *report)
{
    if (!report->run->exact)
        return;
    add_costs(report, report->run->exact, false, NULL);
    add_costs(report, report->run->exact, true, NULL);
}
