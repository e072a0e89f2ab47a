#include "core/view/simulated.h"

#include "core/base/strings.h"
#include "core/view/names.h"
#include "core/view/text.h"
#include <math.h>

#define TELLING_SHARE 0.15 /* of the cycles: a kind with less is not mentioned */
#define LEADING_SHARE 0.4  /* of one kind's cycles: a place with less is only the first of many */

#define KERNEL_CYCLES "sim-kernel-cycles"

enum { LONGEST_FUNCTION = 60, DEAREST_FAULT_CYCLES = 10000 };

const tl_cycle_kind tl_cycle_kinds[TL_CYCLE_KINDS] = {
    {"sim-compute-cycles", "compute", "computing", {"exact-atomics"}},
    {"sim-memory-cycles",
     "memory",
     "waiting for memory",
     {"sim-l1d-misses", "sim-l1i-misses", "sim-l2-misses", TL_METRIC_SIM_LLC_MISSES}},
    {"sim-branch-cycles", "branch", "on mispredicted branches", {"sim-branch-misses"}},
    {KERNEL_CYCLES, "kernel", "in the kernel", {NULL}}};

static const tl_run_cost *costliest(const tl_run_costs *costs, const char *metric)
{
    const tl_run_cost *first = NULL;
    TL_EACH(cost, costs)
        if (tl_cost_value(cost, metric) > (first ? tl_cost_value(first, metric) : 0))
            first = cost;
    return first;
}

static const char *function_name(tl_arena *arena, const tl_run_cost *function)
{
    return tl_shortened(arena, tl_brief_function(arena, function->name), LONGEST_FUNCTION);
}

/* A function in a stripped library is known only as "libz.so.1+0x4990". */
static bool is_nameless(const tl_run_cost *function)
{
    return function->module &&
           tl_starts_with(tl_past_prefix(function->name, tl_base_name(function->module)), "+");
}

static double module_cost(const tl_run_code *code, const char *module, const char *metric)
{
    double sum = 0;
    TL_EACH(function, &code->functions)
        if (tl_compare_text(function->module, module) == 0)
            sum += tl_cost_value(function, metric);
    return sum;
}

/* The first touch of a page always misses L1, and a system call's own instruction never does. */
static const char *kernel_work_at(const tl_run_cost *place, const char *metric)
{
    if (strcmp(metric, KERNEL_CYCLES) != 0)
        return "";
    double misses = tl_cost_value(place, "sim-l1d-misses");
    if (misses == 0)
        return " for system calls";
    return misses * DEAREST_FAULT_CYCLES >= tl_cost_value(place, metric) ? " for page faults" : "";
}

/* The narrowest place that has much of the `cycles` of one kind. A line of another program's
 * source, such as libc's, would mean little without its function. */
static const char *place_of(tl_arena *arena, const tl_run_code *code, const char *metric,
                            double cycles)
{
    const tl_run_cost *function = code ? costliest(&code->functions, metric) : NULL;
    if (!function)
        return "";
    double least = LEADING_SHARE * cycles;
    const tl_run_cost *line = costliest(&code->lines, metric);
    if (line && line->file && tl_cost_value(line, metric) >= least)
        return tl_arena_format(arena, "%s, at %s in %s", kernel_work_at(line, metric),
                               tl_source_place(arena, line->file, line->line),
                               function_name(arena, line));
    if (is_nameless(function) && module_cost(code, function->module, metric) >= least)
        return tl_arena_format(arena, ", in %s", tl_base_name(function->module));
    return tl_arena_format(arena,
                           tl_cost_value(function, metric) >= least ? ", in %s" : ", led by %s",
                           function_name(arena, function));
}

/* Such as "71% waiting for memory, at list.c:42 in walk; 25% computing, in hash". */
static const char *in_words(tl_arena *arena, const double parts[TL_CYCLE_KINDS], double cycles,
                            const tl_run_code *code)
{
    const char *words = NULL;
    bool told[TL_CYCLE_KINDS] = {0};
    for (;;) {
        int next = -1;
        for (int i = 0; i < TL_CYCLE_KINDS; i++)
            if (!told[i] && parts[i] >= TELLING_SHARE * cycles &&
                (next < 0 || parts[i] > parts[next]))
                next = i;
        if (next < 0)
            return words;
        told[next] = true;
        const tl_cycle_kind *kind = &tl_cycle_kinds[next];
        words =
            tl_joined(arena, words, "; ",
                      tl_arena_format(arena, "%.0f%% %s%s", 100 * parts[next] / cycles, kind->words,
                                      place_of(arena, code, kind->metric, parts[next])));
    }
}

static double figure_of(const tl_run *run, const tl_run_benchmark *benchmark, const char *metric)
{
    return benchmark ? tl_benchmark_value(benchmark, metric) : tl_run_total(run, metric);
}

/* Adds a row for a benchmark, or with NULL, for the whole program. */
static void add_row(tl_section *section, const tl_run_benchmark *benchmark)
{
    const tl_run *run = section->run;
    double parts[TL_CYCLE_KINDS], cycles = figure_of(run, benchmark, TL_METRIC_SIM_CYCLES);
    for (int i = 0; i < TL_CYCLE_KINDS; i++)
        if (isnan(parts[i] = figure_of(run, benchmark, tl_cycle_kinds[i].metric)))
            return;
    if (!(cycles > 0))
        return;
    tl_section_row *row =
        tl_row_add(section, benchmark ? benchmark->name : tl_run_title(run), benchmark);
    row->detail =
        in_words(section->arena, parts, cycles, benchmark ? benchmark->exact : run->exact);
    tl_row_set(section, TL_METRIC_SIM_CYCLES, "count", TL_LEVEL, cycles);
    for (int i = 0; i < TL_CYCLE_KINDS; i++)
        tl_row_set(section, tl_cycle_kinds[i].heading, "share", TL_LEVEL, parts[i] / cycles);
}

static void put_words(tl_printer *printer, const tl_section *section)
{
    tl_printer_gap(printer);
    for (const tl_section_row *row = section->rows; row < section->rows + section->count; row++) {
        if (row == section->rows)
            tl_printer_line(printer, TL_BOLD, 0, "%s", section->kind->title);
        if (row->detail)
            tl_printer_line(printer, TL_PLAIN, 0, "%s: %s.", row->name, row->detail);
    }
}

void tl_report_add_cycles(tl_report *report)
{
    static const tl_section_kind kind = {"cycles", "Where the simulated cycles go", "name",
                                         TL_NEVER_CUT, put_words};
    const tl_run *run = report->run;
    if (!TL_FIND(&run->metrics, TL_METRIC_SIM_CYCLES))
        return;
    tl_section *section = tl_section_add(report, &kind, run->benchmarks.count + 1);
    section->note = "These come from a model of a processor. A benchmark's cycles are per step.";
    add_row(section, NULL);
    TL_EACH(benchmark, &run->benchmarks)
        add_row(section, benchmark);
}
