/* The sections of exact instructions and simulated costs, by function and by source line. */
#include "core/base/strings.h"
#include "core/view/names.h"
#include "core/view/simulated.h"
#include "core/view/text.h"

enum { USUAL_LIMIT = 10 };

/* What the rows are ranked by: the reader's choice, or else the best figure there is. */
static const char *leading_metric(const tl_view *view, const tl_run_code *code)
{
    if (!tl_code_is_simulated(code))
        return TL_METRIC_INSTRUCTIONS;
    if (view->metric && tl_metric_traits(view->metric, NULL).breakdown == TL_BY_TRANSLATED_CODE)
        return view->metric;
    return TL_METRIC_SIM_CYCLES;
}

static void put_costs(tl_printer *printer, const tl_section *section, const char *beside)
{
    const char *leader = leading_metric(section->view, section->source);
    bool by_instructions = strcmp(leader, TL_METRIC_INSTRUCTIONS) == 0;
    bool by_cycles = strcmp(leader, TL_METRIC_SIM_CYCLES) == 0;
    const tl_cycle_kind *kinds = tl_cycle_kinds; /* the first, computing, is the rest */
    const tl_layout_column columns[] = {
        {by_instructions ? "instructions" : leader, leader, by_instructions ? TL_IN_FULL : 0},
        {"share", leader, TL_AS_SHARE | TL_OR_MISSING},
        {kinds[1].heading, by_cycles ? kinds[1].metric : "", TL_UNLESS_ZERO},
        {kinds[2].heading, by_cycles ? kinds[2].metric : "", TL_UNLESS_ZERO},
        {kinds[3].heading, by_cycles ? kinds[3].metric : "", TL_UNLESS_ZERO},
        {"instrs", by_instructions ? "" : TL_METRIC_INSTRUCTIONS, 0},
        {beside, "beside", TL_WORDS},
        {0}};
    tl_text_section(printer, section,
                    &(tl_layout){section->kind->noun, columns, .limit = USUAL_LIMIT});
    tl_printer_gap(printer);
}

static void put_functions(tl_printer *printer, const tl_section *section)
{
    tl_printer_gap(printer);
    if (section->within)
        tl_printer_line(printer, TL_BOLD, 0, "%s, per step:", section->within);
    put_costs(printer, section, "module");
}

/* Where most code has no debug information, the leading line may matter very little. */
static const char *line_coverage(tl_arena *arena, const tl_run_code *code)
{
    double all = 0, with_lines = 0;
    TL_EACH(function, &code->functions)
        all += function->instructions;
    TL_EACH(line, &code->lines)
        with_lines += line->instructions;
    if (!(with_lines < all / 2))
        return NULL;
    return tl_arena_format(
        arena,
        "These lines hold only %s of the instructions. The rest are in lesser lines, or in code "
        "without line information: build it with -g, or install its debug package.",
        tl_percent(with_lines / all).text);
}

static void put_lines(tl_printer *printer, const tl_section *section)
{
    const tl_run_code *code = section->source;
    put_costs(printer, section, "function");
    const char *coverage = line_coverage(section->arena, code);
    if (coverage && section->count)
        tl_printer_line(printer, TL_DIM, 0, "%s", coverage);
    if (code->missing)
        tl_printer_line(printer, TL_DIM, 0, "Functions and lines: %s.", code->missing);
    if (code->start)
        tl_printer_line(printer, TL_DIM, 0, "Counted from %s, at CPU level %s.", code->start,
                        code->cpu_level ? code->cpu_level : "unknown");
}

/* The simulator's metrics that the run has. */
static tl_strings simulated_metrics(const tl_report *report, const tl_run_code *code)
{
    tl_strings names = {0};
    bool is_simulated = tl_code_is_simulated(code);
    TL_EACH(metric, &report->run->metrics)
        if (is_simulated && tl_metric_traits(metric->name, metric).source == TL_FROM_SIMULATOR)
            TL_APPEND(report->arena, &names, metric->name);
    return names;
}

static void add_costs(tl_report *report, const tl_run_code *code, bool by_line, const char *within)
{
    static const tl_section_kind kinds[2][2] = {
        {{"function", "Instructions by function", "function", TL_LONG_TAIL, put_functions},
         {"line", "Instructions by line", "line", TL_LONG_TAIL, put_lines}},
        {{"function", "Simulated costs by function", "function", TL_LONG_TAIL, put_functions},
         {"line", "Simulated costs by line", "line", TL_LONG_TAIL, put_lines}}};
    const tl_run_costs *costs = by_line ? &code->lines : &code->functions;
    tl_strings simulated = simulated_metrics(report, code);
    const char *leader = leading_metric(report->view, code);
    tl_section *section =
        tl_section_add(report, &kinds[simulated.count > 0][by_line], costs->count);
    section->source = code;
    section->within = within;
    section->note = by_line ? line_coverage(report->arena, code) : NULL;
    if (within)
        section->note = tl_joined(report->arena, section->note, " ", "Figures are per step.");
    section->ranks = tl_arena_alloc(report->arena, costs->count, sizeof *section->ranks);
    section->listed_by_rank = simulated.count > 0;
    tl_strings functions = {0};
    TL_EACH(cost, costs)
        TL_APPEND(report->arena, &functions, cost->name);
    if (!by_line)
        tl_shorten_functions(report->arena, &functions);
    for (size_t i = 0; i < functions.count; i++) {
        const tl_run_cost *cost = &costs->items[i];
        tl_section_row *row = tl_row_add(section, cost->name, cost);
        row->detail = by_line ? cost->name : cost->module;
        if (by_line)
            row->name = tl_source_place(report->arena, cost->file, cost->line);
        else
            row->label.text = functions.items[i];
        if (section->ranks)
            section->ranks[i] = tl_cost_value(cost, leader);
        TL_EACH(metric, &simulated)
            tl_row_set(section, *metric, "count", TL_RUNNING_TOTAL, tl_cost_value(cost, *metric));
        tl_row_set(section, TL_METRIC_INSTRUCTIONS, "count", TL_RUNNING_TOTAL, cost->instructions);
        tl_row_set_text(section, "beside", TL_DIM,
                        tl_arena_format(report->arena, simulated.count ? "%.28s" : "%.40s",
                                        by_line ? tl_brief_function(report->arena, cost->name)
                                                : tl_base_name(cost->module)));
    }
    TL_EACH(column, &section->columns) {
        column->whole = 0;
        TL_EACH(function, &code->functions)
            column->whole += tl_cost_value(function, column->metric);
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
