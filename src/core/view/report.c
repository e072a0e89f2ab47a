/* The order of a report's sections, with two that frame the rest: the totals, and their scopes. */
#include "core/view/report.h"

#include "core/base/index.h"
#include "core/base/strings.h"
#include "core/view/text.h"

const char *tl_run_title(const tl_run *run)
{
    return run->program && run->program->name ? tl_base_name(run->program->name) : "tally run";
}

const char *tl_unless_taken(const tl_run *run, const char *usual, const char *otherwise)
{
    return TL_FIND(&run->metrics, usual) ? otherwise : usual;
}

static void put_total(tl_table *table, const tl_run *run, const tl_metric_column *total)
{
    const tl_run_metric *metric = TL_FIND(&run->metrics, total->metric);
    const tl_section_entry *entry = total->entries;
    double low = tl_entry_get(entry, TL_STAT_LOW), high = tl_entry_get(entry, TL_STAT_HIGH);
    const char *range =
        tl_arena_format(&table->printer->scratch, "from %s to %s",
                        tl_in_full(low, total->unit).text, tl_in_full(high, total->unit).text);
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, total->metric);
    tl_shown value = tl_in_full(tl_entry_get(entry, TL_STAT_VALUE), total->unit);
    tl_table_cell(table, TL_PLAIN, tl_marked(value, entry->estimated).text);
    if (metric && metric->coverage < 1)
        tl_table_format(table, TL_YELLOW, "estimated: counted %s of the time",
                        tl_percent(metric->coverage).text);
    else if (metric && !metric->unsteady && low < high)
        tl_table_cell(table, TL_DIM, range);
    if (metric && metric->unsteady)
        tl_table_note(
            table, TL_YELLOW,
            tl_arena_format(&table->printer->scratch, "unsteady, %s: %s", range, metric->unsteady));
}

static void put_totals(tl_printer *printer, const tl_section *section)
{
    tl_table table = tl_summary_table(printer);
    TL_EACH(total, &section->columns)
        if (total->known & TL_BIT(TL_STAT_VALUE))
            put_total(&table, section->run, total);
    tl_printer_gap(printer);
    tl_table_draw(&table);
}

static void add_totals(tl_report *report)
{
    static const tl_section_kind kind = {"program", "Totals", "program", TL_ONE_ROW | TL_HAS_SERIES,
                                         put_totals};
    const tl_run *run = report->run;
    tl_section *section = tl_section_add(report, &kind, run->totals.count > 0);
    tl_row_add(section, tl_run_title(run), run);
    TL_EACH(total, &run->totals) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, total->name);
        tl_section_entry *entry = tl_row_set_metric(section, total->name, total->value);
        if (!metric)
            continue;
        tl_entry_set(entry, TL_STAT_LOW, metric->low);
        tl_entry_set(entry, TL_STAT_HIGH, metric->high);
        entry->estimated = metric->coverage < 1 || metric->unsteady ? TL_BIT(TL_STAT_VALUE) : 0;
        entry->note = metric->missing ? metric->missing : metric->unsteady;
    }
}

/* A metric that has figures from the simulated processor, or NULL. */
static const tl_run_metric *first_simulated(const tl_run *run)
{
    TL_EACH(metric, &run->metrics)
        if (metric->simulated && metric->source && !metric->missing)
            return metric;
    return NULL;
}

/* Whether benchmarks measure it unasked. `tally doctor` explains those, so a report need not. */
static bool is_usual(const tl_run *run, const tl_run_metric *metric, bool of_hardware)
{
    return run->benchmarks.count &&
           tl_metric_traits(metric->name, NULL).usual & TL_USUAL_FOR_BENCHMARKS &&
           tl_list_draws_on(metric->name, TL_FROM_PERF) == of_hardware;
}

static void put_model(tl_printer *printer, const tl_run *run)
{
    const tl_run_metric *simulated = first_simulated(run);
    if (!simulated)
        return;
    bool lacks_counters = false;
    TL_EACH(metric, &run->metrics)
        lacks_counters |= metric->missing && is_usual(run, metric, true);
    if (run->benchmarks.count)
        tl_printer_line(
            printer, TL_DIM, 0, "Simulated on %s. `tally doctor` explains the columns%s.",
            simulated->source, lacks_counters ? ", and why hardware counters are missing" : "");
    else
        tl_printer_line(
            printer, TL_DIM, 0,
            "Simulated: the sim figures come from a fixed processor (%s), not from this one.",
            simulated->source);
}

/* The metrics that have a scope, or else those that are missing. Each is "a, b (what they share)".
 */
static tl_strings group_metrics(tl_arena *arena, const tl_run *run, bool missing)
{
    tl_index texts = {.arena = arena};
    tl_strings groups = {0};
    bool has_model = first_simulated(run);
    const char *simulated_text = NULL;
    TL_EACH(metric, &run->metrics) {
        if (missing ? has_model && is_usual(run, metric, true) : is_usual(run, metric, false))
            continue;
        const char *scope = metric->missing ? NULL : metric->scope;
        const char *text = missing ? metric->missing : scope;
        const char **names = text ? TL_INDEXED(&texts, &groups, text, 0) : NULL;
        /* The simulator's own metrics are many, and go together. */
        bool is_one_of_many = metric->simulated && tl_built_in_find(metric->name);
        if (names && !(is_one_of_many && simulated_text && strcmp(simulated_text, text) == 0))
            *names = tl_joined(arena, *names, ", ", is_one_of_many ? "sim-*" : metric->name);
        simulated_text = is_one_of_many ? text : simulated_text;
    }
    for (size_t i = 0; i < groups.count; i++)
        groups.items[i] =
            tl_arena_format(arena, "%s (%s)", groups.items[i], texts.keys.items[i].text);
    return groups;
}

static void put_scopes(tl_printer *printer, const tl_section *section)
{
    tl_strings scopes = group_metrics(&printer->scratch, section->run, false);
    tl_strings reasons = group_metrics(&printer->scratch, section->run, true);
    const char *all = NULL;
    TL_EACH(scope, &scopes)
        all = tl_joined(&printer->scratch, all, "; ", *scope);
    tl_printer_gap(printer);
    if (all)
        tl_printer_line(printer, TL_DIM, 0, "Scope: %s.", all);
    put_model(printer, section->run);
    TL_EACH(reason, &reasons)
        tl_printer_line(printer, TL_DIM, 0, "Missing: %s.", *reason);
    TL_EACH(warning, &section->run->warnings)
        tl_printer_line(printer, TL_YELLOW, 0, "Warning: %s", *warning);
}

static void find_known(tl_metric_column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        column->known |= column->entries[row].known;
}

tl_report tl_report_of(tl_arena *arena, const tl_run *run, const tl_view *view)
{
    static const tl_view usual;
    static const tl_section_kind scopes = {.put_text = put_scopes};
    tl_report report = {arena, run, view ? view : &usual, .has_everything = !view};
    add_totals(&report);
    tl_report_add_benchmarks(&report);
    tl_report_add_cycles(&report);
    tl_report_add_ranking(&report);
    tl_report_add_step_code(&report);
    tl_report_add_spans(&report);
    tl_report_add_slowest_calls(&report);
    tl_report_add_flow(&report);
    tl_report_add_span_notes(&report);
    tl_report_add_heap(&report);
    tl_report_add_cpu(&report);
    tl_report_add_wall(&report);
    tl_report_add_code(&report);
    tl_section_add(&report, &scopes, 0);
    tl_report_add_parts(&report);
    TL_EACH(section, &report.sections) {
        TL_EACH(column, &section->columns)
            find_known(column, section->count);
        TL_EACH(column, &section->unexported)
            find_known(column, section->count);
        section->is_ordered = tl_section_order(section);
    }
    return report;
}
