/* What our <benchmark/benchmark.h> asks of libtally-bench. Use that header, and not this one.
 *
 * The C++ is all inline, so that one library serves every C++ standard library and needs none.
 * Programs keep these layouts once built: members are added only in place of `reserved`. Call these
 * functions from one thread. Those that meet bad usage print it and exit with status 2, as the
 * functions that they stand in for do. */
#ifndef TALLY_GBENCH_H
#define TALLY_GBENCH_H

#include "bench.h"

/* Flags, by name and without the dashes. An unset one is its environment variable, or else "". */
TALLY_API const char *tally_gbench_flag(const char *name);
TALLY_API void tally_gbench_set_flag(const char *name, const char *value);

/* Takes Google Benchmark's flags and ours out of argv. `help` may be NULL. */
TALLY_API void tally_gbench_initialize(int *argc, char **argv, void (*help)(void));
TALLY_API void tally_gbench_print_help(void);

/* Complains of each argument that is left, and returns whether there was any. */
TALLY_API int tally_gbench_report_unrecognized(int argc, char **argv);

TALLY_API void tally_gbench_add_context(const char *key, const char *value);

/* Notes a call that was wrong, for tally_gbench_run to refuse; or one that has no effect here. */
TALLY_API void tally_gbench_misuse(const char *message);
TALLY_API void tally_gbench_remark(const char *message);

/* As TALLY_RANGE. Returns how many values it stored, or 0 if the range is malformed. */
enum { TALLY_GBENCH_MOST_IN_RANGE = 129 };
TALLY_API size_t tally_gbench_range(int64_t first, int64_t last, int64_t base, int64_t *values);

typedef struct tally_gbench_args {
    const int64_t *values;
    size_t count;
} tally_gbench_args;

TALLY_API tally_gbench_args tally_gbench_args_of(const tally_bench *b);

typedef struct tally_gbench_statistic {
    const char *name;
    double (*compute)(const void *ctx, const double *values, size_t count);
    const void *ctx;
    int is_percentage;
} tally_gbench_statistic;

enum { TALLY_GBENCH_UNSET = -1 };
enum { TALLY_GBENCH_NS, TALLY_GBENCH_US, TALLY_GBENCH_MS, TALLY_GBENCH_S };
enum {
    TALLY_GBENCH_O_NONE,
    TALLY_GBENCH_O_1,
    TALLY_GBENCH_O_N,
    TALLY_GBENCH_O_N_SQUARED,
    TALLY_GBENCH_O_N_CUBED,
    TALLY_GBENCH_O_LOG_N,
    TALLY_GBENCH_O_N_LOG_N,
    TALLY_GBENCH_O_AUTO,
    TALLY_GBENCH_O_CURVE
};

/* A benchmark::Benchmark. Times and counts are 0 where they were not set. */
typedef struct tally_gbench_family {
    const char *name;
    void *ctx;
    tally_bench_fn *run, *set_up, *tear_down;
    void (*run_threads)(void *ctx, int count, void (*body)(void *team, int index), void *team);
    const tally_gbench_args *arg_sets;
    const char *const *arg_names;
    const int *threads;
    const tally_gbench_statistic *statistics;
    size_t arg_set_count, arg_name_count, thread_count, statistic_count;
    double min_time, min_warmup_time;
    int64_t iterations;
    int repetitions, real_time, manual_time, process_time;
    int unit, report_aggregates_only, display_aggregates_only; /* or TALLY_GBENCH_UNSET */
    int complexity;
    double (*curve)(int64_t size);
    uint64_t reserved[8];
} tally_gbench_family;

/* tally_gbench_run calls each such function, which calls tally_gbench_add for its families. What a
 * family points to must last until the run is over, apart from `arg_sets` and `arg_names`. */
TALLY_API void tally_gbench_add_source(void (*add_families)(void));
TALLY_API void tally_gbench_add(const tally_gbench_family *family);

/* Results. */

enum { TALLY_GBENCH_NAME_PARTS = 8 }; /* in the order of benchmark::BenchmarkName */
enum { TALLY_GBENCH_REPETITION, TALLY_GBENCH_AGGREGATE, TALLY_GBENCH_BIG_O, TALLY_GBENCH_RMS };
enum { TALLY_GBENCH_RAN, TALLY_GBENCH_SKIPPED, TALLY_GBENCH_FAILED };

typedef struct tally_gbench_counter {
    const char *name;
    double value;
    unsigned flags; /* those of tally_counter, already applied */
} tally_gbench_counter;

/* A MemoryManager's figures. The last two are INT64_MAX where it gave none. */
typedef struct tally_gbench_memory {
    int64_t allocs, max_bytes, total_bytes, net_growth;
} tally_gbench_memory;

/* A benchmark::BenchmarkReporter::Run. No string is NULL. */
typedef struct tally_gbench_row {
    const char *name_parts[TALLY_GBENCH_NAME_PARTS];
    const char *aggregate, *label, *message;
    int kind, outcome, unit, is_percentage, complexity, has_memory;
    int64_t family_index, instance_index, repetition_index, repetitions, threads, iterations, size;
    double real_seconds, cpu_seconds;     /* of all the iterations */
    const tally_gbench_counter *counters; /* in the order of their names */
    size_t counter_count;
    tally_gbench_memory memory;
    double allocs_per_iteration;
    double min_time; /* 0 unless one was asked for */
    int has_set_iterations;
    uint64_t reserved[4];
} tally_gbench_row;

enum { TALLY_GBENCH_MOST_CACHES = 8 };

typedef struct tally_gbench_machine {
    const char *host, *executable;
    int cpus, scales;
    double mhz; /* 0 if unknown */
    int load_count, cache_count;
    double loads[3];
    struct {
        char type[16];
        int level, sharing;
        int64_t size;
    } caches[TALLY_GBENCH_MOST_CACHES];
} tally_gbench_machine;

TALLY_API const tally_gbench_machine *tally_gbench_this_machine(void);

enum { TALLY_GBENCH_CONSOLE, TALLY_GBENCH_JSON, TALLY_GBENCH_CSV };

/* The pieces of a report. CSV takes all its rows in one piece, since they decide its columns. */
enum {
    TALLY_GBENCH_PRINT_CONTEXT,
    TALLY_GBENCH_PRINT_ROWS,
    TALLY_GBENCH_PRINT_END,
    /* The console's rows, as two smaller pieces. */
    TALLY_GBENCH_PRINT_HEADINGS,
    TALLY_GBENCH_PRINT_LINE
};

typedef struct tally_gbench_style {
    int format, colour, tabular;
    size_t name_width, earlier_rows;
} tally_gbench_style;

/* The text of one piece, which lasts until the next call. */
TALLY_API const char *tally_gbench_print(const tally_gbench_style *style, int piece,
                                         const tally_gbench_row *rows, size_t count);

/* What the flags choose for standard output. */
TALLY_API tally_gbench_style tally_gbench_display_style(void);

typedef struct tally_gbench_reporter {
    void *ctx;
    int (*begin)(void *ctx, size_t name_width); /* 0 to run nothing */
    void (*rows)(void *ctx, const tally_gbench_row *rows, size_t count);
    const char *(*end)(void *ctx); /* for a file's reporter: all that it has written */
} tally_gbench_reporter;

/* Watches one further call of each benchmark, in this process. */
enum { TALLY_GBENCH_MEMORY_MANAGER, TALLY_GBENCH_PROFILER, TALLY_GBENCH_OBSERVERS };
typedef struct tally_gbench_observer {
    void *ctx; /* NULL for none */
    void (*before)(void *ctx);
    void (*after)(void *ctx, tally_gbench_memory *memory);
} tally_gbench_observer;

TALLY_API void tally_gbench_observe(int role, tally_gbench_observer observer);

/* Runs the benchmarks that match `filter`, and returns how many there were. NULL for a reporter
 * leaves it to the flags. In a worker it ends with exit(). If a benchmark crashed or hung, it exits
 * with status 1 once the reports are written. */
TALLY_API size_t tally_gbench_run(const char *filter, const tally_gbench_reporter *display,
                                  const tally_gbench_reporter *file);

/* All that BENCHMARK_MAIN does. */
TALLY_API int tally_gbench_main(int argc, char **argv);

#endif
