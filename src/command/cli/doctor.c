/* tally doctor */
#include "command/cli/commands.h"
#include "command/cli/model_check.h"
#include "command/cli/probe.h"
#include "core/base/monotonic.h"
#include "core/base/strings.h"
#include "core/stats/sample.h"
#include "core/symbols/symbols.h"
#include "core/view/table.h"
#include "core/view/units.h"
#include "measure/exact/translated.h"
#include "measure/stat/metered.h"
#include "runtime/meter/pfm.h"
#include <math.h>
#include <tally/meter.h>
#include <unistd.h>

static const tl_flag flags[] = {{0}};

/* It works unless there is a `why`, which may be "" if a later row gives it. */
static void put_check(tl_table *table, const char *what, const char *why, const char *detail)
{
    tl_table_row(table);
    tl_table_cell(table, TL_PLAIN, what);
    tl_table_cell(table, why ? TL_YELLOW : TL_GREEN, why ? "no" : "yes");
    if (!why)
        tl_table_cell(table, TL_PLAIN, detail);
    else if (*why)
        tl_table_note(table, TL_PLAIN, why);
}

static double read_cost_ns(const char *name)
{
    enum { READS = 200, TRIES = 9 };
    tally_meter *meter = tally_meter_open(name, 0, NULL);
    double costs[TRIES];
    for (int i = 0; i < TRIES; i++) {
        tally_value value;
        uint64_t start = tl_monotonic_ns();
        for (int j = 0; j < READS; j++)
            tally_meter_read(meter, &value, 1);
        costs[i] = meter ? (double)(tl_monotonic_ns() - start) / READS : NAN;
    }
    tally_meter_close(meter);
    return tl_median(costs, TRIES);
}

/* Those that need no hardware counter come first. */
static tl_strings metrics_to_check(tl_arena *arena)
{
    const char *software = tl_usual_metrics(arena, TL_USUAL_FOR_DOCTOR, false);
    tl_strings names = tl_split(arena, software, ",");
    tl_strings all = tl_split(arena, tl_usual_metrics(arena, TL_USUAL_FOR_DOCTOR, true), ",");
    TL_EACH(name, &all)
        tl_strings_add_once(arena, &names, *name);
    return names;
}

/* A reason is given once, under the last of the metrics that share it. */
static void check_metrics(tl_table *table)
{
    tl_arena *arena = &table->printer->scratch;
    tl_strings names = metrics_to_check(arena);
    TL_LIST(tl_probe) probes = {0};
    TL_EACH(name, &names)
        TL_APPEND(arena, &probes, tl_probe_metric(*name, 0, arena));
    for (size_t i = 0; i < probes.count; i++) {
        const char *name = names.items[i], *why = probes.items[i].why, *detail = NULL;
        bool must_move =
            !strcmp(name, TL_METRIC_HARDWARE_INSTRUCTIONS) || !strcmp(name, TL_METRIC_CYCLES);
        if (!why && must_move && probes.items[i].value == 0)
            why = "it opens but stays at 0, as where a hypervisor only pretends to have "
                  "counters; use exact-instructions";
        if (!why)
            detail = tl_arena_format(arena, "by %s, at %s a read", probes.items[i].how,
                                     tl_scaled(read_cost_ns(name), "ns").text);
        else if (i + 1 < probes.count && !tl_compare_text(probes.items[i + 1].why, why))
            why = "";
        put_check(table, name, why, detail);
    }
}

static void check_counter_room(tl_table *table)
{
    tl_arena *arena = &table->printer->scratch;
    const char *const counter = TL_METRIC_HARDWARE_INSTRUCTIONS, *list = counter;
    unsigned fit = 0;
    for (; fit < TALLY_MAX_METRICS && !tl_probe_metric(list, TALLY_PINNED, arena).why; fit++)
        list = tl_arena_format(arena, "%s,%s", list, counter);
    if (!fit)
        return;
    put_check(table, "pinned counters", NULL,
              tl_arena_format(arena, "%u at once; more take turns", fit));
    tl_probe direct = tl_probe_metric(counter, TALLY_NO_SYSCALL, arena);
    if (direct.why)
        put_check(table, "reads in user space", direct.why, NULL);
}

/* Counts a short command, on a simulated processor if one is given. Returns whether that worked. */
static bool check_translator(tl_table *table, const char *metric, const tl_sim_processor *simulate)
{
    char *const *command = TL_WORDS("/bin/sh", "-c", ":");
    tl_run run;
    tl_run_init(&run);
    tally_error err = {0};
    tl_translated counted = {0};
    tl_child child = {.command = command, .role = TL_CHILD_OWNED, .quiet = true};
    child.translated =
        tl_translated_prepare(&counted, &run, command[0], (tl_exact_options){.simulate = simulate});
    if (child.translated)
        tl_metered_run(&child, TL_METRIC_TIME, false, &run, &err);
    tl_translated_collect(&counted, &run);
    const tl_reals *counts = &counted.counts[simulate ? TL_SIM_CYCLES : TL_EXACT_INSTRUCTIONS];
    bool works = !counted.missing && counted.code && counts->count;
    if (!works)
        put_check(table, metric, counted.missing ? counted.missing : err.message, NULL);
    else
        put_check(table, metric, NULL,
                  tl_arena_format(&run.arena, "%s %s: %s in `sh -c :`",
                                  simulate ? "simulated, on" : "by the translator, as",
                                  simulate ? counted.model : counted.code->cpu_level,
                                  tl_in_full(counts->items[0], "count").text));
    tl_run_free(&run);
    return works;
}

static void count_event(TL_UNUSED const char *name, TL_UNUSED const char *meaning, void *ctx)
{
    ++*(size_t *)ctx;
}

static void check_libraries(tl_table *table)
{
    size_t events = 0;
    tally_error err;
    const char *why = tl_pfm_each_event(count_event, &events, &err) ? err.message : NULL;
    if (!why && !events)
        why = "it does not know this processor; upgrade it, or use raw codes";
    put_check(
        table, "libpfm4 names", why,
        tl_arena_format(&table->printer->scratch, "%zu events; see `tally events --all`", events));
    tl_symbols *symbols = NULL;
    why = tl_symbols_open(&symbols) ? "out of memory" : tl_symbols_why(symbols);
    put_check(table, "functions and lines", why, "by libdw");
    tl_symbols_close(symbols);
}

/* What would otherwise be said under every run of benchmarks. */
static void explain_columns(tl_printer *printer)
{
    static const char *const columns[][2] = {
        {"time", "wall clock: the median over workers, which are fresh processes"},
        {"95%", "how far the 95% interval of that median reaches"},
        {"best", "the fastest batch of steps"},
        {"allocs, bytes", "allocations, and the bytes asked for, on all threads"},
        {"instrs", "instructions in user space, on all threads, counted exactly"},
        {"rep", "iterations of `rep` instructions, as in a long memcpy"},
        {"syscalls, atomics", "system calls and locked instructions, counted exactly"},
        {"sim ...", "from a fixed processor, not from this one; L1D to LLC are cache misses"}};
    tl_table table = {.printer = printer};
    tl_table_column(&table, TL_LEFT, "in a benchmark");
    tl_table_column(&table, TL_LEFT, "for each step");
    for (size_t i = 0; i < TL_COUNT(columns); i++) {
        tl_table_row(&table);
        tl_table_cell(&table, TL_PLAIN, columns[i][0]);
        tl_table_cell(&table, TL_PLAIN, columns[i][1]);
    }
    tl_printer_gap(printer);
    tl_table_draw(&table);
}

static void advise(tl_printer *printer, const tl_machine *machine)
{
    tl_printer_gap(printer);
    tl_printer_line(
        printer, TL_PLAIN, 0,
        TL_HAS_MALLOC_HOOKS
            ? "Allocations are counted in programs linked with tally-heap or tally-bench."
            : "Counting allocations is " TL_UNSUPPORTED ".");
    if (machine->governor && strcmp(machine->governor, "performance") != 0)
        tl_printer_line(printer, TL_YELLOW, 0,
                        "The CPU governor is '%s', so times will drift. For steadier "
                        "ones: sudo cpupower frequency-set -g performance",
                        machine->governor);
    if (machine->virtual_machine)
        tl_printer_line(printer, TL_YELLOW, 0,
                        "This is a virtual machine, where other guests can change "
                        "times twofold. Trust exact counts over separate timings.");
}

static int doctor(TL_UNUSED void *options, TL_UNUSED const tl_arguments *arguments,
                  TL_UNUSED tally_error *err)
{
    tl_printer printer = tl_printer_for(STDOUT_FILENO);
    const tl_machine *machine = tl_machine_describe(&printer.scratch);
    if (machine && machine->os)
        tl_printer_line(&printer, TL_BOLD, 0, "%s, %llu processors, %s %s",
                        machine->cpu ? machine->cpu : machine->arch,
                        (unsigned long long)machine->cpus, machine->os, machine->kernel);
    tl_table table = {.printer = &printer};
    tl_table_column(&table, TL_LEFT, "");
    tl_table_column(&table, TL_LEFT, "works");
    tl_table_column(&table, TL_LEFT, "");
    check_metrics(&table);
    if (TL_ON_LINUX)
        check_counter_room(&table);
    put_check(&table, "events in the kernel",
              tl_probe_metric("page-faults:k", 0, &printer.scratch).why,
              "ask with :k, :uk or --kernel");
    bool simulates = check_translator(&table, TL_METRIC_INSTRUCTIONS, NULL) &&
                     check_translator(&table, TL_METRIC_SIM_CYCLES, &tl_sim_standard);
    check_libraries(&table);
    tl_printer_gap(&printer);
    tl_table_draw(&table);
    tl_probe cycles = tl_probe_metric(TL_METRIC_CYCLES, 0, &printer.scratch);
    if (simulates && !cycles.why && cycles.value > 0)
        tl_model_check(&printer);
    explain_columns(&printer);
    if (machine)
        advise(&printer, machine);
    return tl_cli_print(&printer, STDOUT_FILENO);
}

const tl_command tl_doctor_command = {.name = "doctor",
                                      .summary =
                                          "Find what really counts here, and how to get more",
                                      .usage = "",
                                      .flags = flags,
                                      .run = doctor};
