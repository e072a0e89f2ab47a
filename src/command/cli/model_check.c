#include "command/cli/model_check.h"

#include "core/view/text.h"
#include "measure/stat/stat.h"

/* Programs that every Unix has, for some tens of millions of instructions each. */
static const struct {
    const char *name;
    const char *command[4];
} workloads[] = {
    {"a shell loop", {"/bin/sh", "-c", "i=0; while [ $i -lt 8000 ]; do i=$((i + 1)); done"}},
    {"arithmetic in awk", {"awk", "BEGIN { for (i = 1; i < 100000; i++) x += sqrt(i) / i }"}},
    {"a hash table in awk", {"awk", "BEGIN { for (i = 0; i < 50000; i++) t[i * 7919 \"k\"]++ }"}},
};

/* The counters see only user space, so the model's price for the kernel is left out. */
static const struct {
    const char *counter, *simulated, *less;
} figures[] = {{TL_METRIC_CYCLES, TL_METRIC_SIM_CYCLES, "sim-kernel-cycles"},
               {"branch-misses", "sim-branch-misses", NULL},
               {"L1-dcache-load-misses", "sim-l1d-misses", NULL}};

enum { NATIVE_RUNS = 3 };

/* Returns whether the program is there, and worked. */
static bool measure(const char *const *command, const tl_stat_options *options, tl_run *run)
{
    tally_error err;
    tl_child child = {.command = (char *const *)command, .role = TL_CHILD_OWNED, .quiet = true};
    return tl_stat_measure(options, &child, run, &err) == 0 && child.exit_status == 0;
}

static void add_rows(tl_table *table, const char *name, const tl_run *native,
                     const tl_run *modelled)
{
    for (size_t i = 0; i < TL_COUNT(figures); i++) {
        double counted = tl_run_total(native, figures[i].counter);
        double simulated = tl_run_total(modelled, figures[i].simulated) -
                           (figures[i].less ? tl_run_total(modelled, figures[i].less) : 0);
        tl_table_row(table);
        tl_table_cell(table, TL_PLAIN, i ? "" : name);
        tl_table_cell(table, TL_PLAIN, figures[i].counter);
        tl_table_cell(table, TL_PLAIN, tl_scaled(counted, "count").text);
        tl_table_cell(table, TL_PLAIN, figures[i].simulated);
        tl_table_cell(table, TL_PLAIN, tl_scaled(simulated, "count").text);
        tl_table_cell(table, TL_PLAIN, tl_scaled(simulated / counted, "ratio").text);
    }
}

void tl_model_check(tl_printer *printer)
{
    tl_table table = {.printer = printer, .squeezes_names = true};
    tl_table_column(&table, TL_LEFT, "the model beside this machine");
    tl_table_column(&table, TL_LEFT, "counter");
    tl_table_column(&table, TL_RIGHT, "measured");
    tl_table_column(&table, TL_LEFT, "model");
    tl_table_column(&table, TL_RIGHT, "simulated");
    tl_table_column(&table, TL_RIGHT, "ratio");
    const char *counters = NULL;
    for (size_t i = 0; i < TL_COUNT(figures); i++)
        counters = tl_joined(&printer->scratch, counters, ",", figures[i].counter);
    for (size_t i = 0; i < TL_COUNT(workloads); i++) {
        tl_run native, modelled;
        tl_run_init(&native);
        tl_run_init(&modelled);
        if (measure(workloads[i].command,
                    &(tl_stat_options){.metrics = counters, .reps = NATIVE_RUNS}, &native) &&
            measure(workloads[i].command, &(tl_stat_options){.simulate = ""}, &modelled))
            add_rows(&table, workloads[i].name, &native, &modelled);
        tl_run_free(&native);
        tl_run_free(&modelled);
    }
    if (!table.rows.count)
        return;
    tl_printer_gap(printer);
    tl_table_draw(&table);
    tl_printer_line(
        printer, TL_DIM, 0,
        "Both sides cover user space. The model is one fixed processor, so expect ratios "
        "that are alike from program to program, rather than 1. It counts the misses of "
        "stores too.");
}
