/* A run: everything that one measurement found. Every report is a function of runs. */
#ifndef TL_CORE_RUN_RUN_H
#define TL_CORE_RUN_RUN_H

#include "core/base/error.h"
#include "core/run/benchmark.h"
#include "core/run/metric.h"
#include "core/run/origin.h"

#define TL_RUN_FORMAT "tally-run"
enum { TL_RUN_VERSION = 1 };

/* Enough of one input of `tally merge` to show how it differs from the others. */
typedef struct tl_run_part {
    const char *name; /* its label, or else its file */
    const char *host;
    uint64_t pid;
    tl_amounts totals;
    tl_amounts span_time;      /* in the merged run's costliest spans */
    tl_amounts benchmark_time; /* per step */
} tl_run_part;

typedef struct tl_run {
    tl_arena arena; /* holds everything below */
    const char *format;
    uint64_t version;
    const char *label;
    TL_LIST(tl_run_metric) metrics;
    tl_amounts totals;
    TL_LIST(tl_run_benchmark) benchmarks;
    TL_LIST(tl_run_growth) growth;
    tl_run_code *exact;
    tl_run_profile profile;
    tl_run_stacks stacks;
    tl_strings warnings;
    tl_machine *machine;
    tl_program *program;
    TL_LIST(tl_run_part) parts;
} tl_run;

extern const tl_shape tl_run_shape;

/* Starts an empty run. Building one checks for lack of memory once, in `arena.failed`. */
void tl_run_init(tl_run *run);
void tl_run_free(tl_run *run);

/* Adds a warning, formatted as by printf. */
#define TL_WARN(run, ...) TL_APPEND_FORMAT(&(run)->arena, &(run)->warnings, __VA_ARGS__)

/* The metric of this name, added with the table's traits if it is new; NULL when out of memory. */
tl_run_metric *tl_run_metric_get(tl_run *run, const char *name);

/* What a metric is like: as the run saved it, or else as the table has it. Any name will do. */
tl_traits tl_run_traits(const tl_run *run, const char *metric);

/* Its unit, or "count". */
const char *tl_run_unit(const tl_run *run, const char *metric);

/* A metric's total, or NaN. */
double tl_run_total(const tl_run *run, const char *metric);

/* Gives the run a total, and returns its metric. If it has that total already, or memory runs out,
 * this does nothing and returns NULL. */
tl_run_metric *tl_run_add_total(tl_run *run, const char *name, double value);

/* Saves it as JSON, whole or not at all. `mode` is as for open(). */
int tl_run_save(const tl_run *run, const char *path, unsigned mode, tally_error *err);

#endif
