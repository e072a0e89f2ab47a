/* How much slower seven workloads run under the translator, Cachegrind and Callgrind than
 * natively, and how long each takes to start. `--quick` leaves Valgrind out. */
#include "core/base/compiler.h"
#include "run.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    run_options options;
    const char *const *wrapper;
    int rounds;
} tool;

enum {
    NATIVE,
    COUNTS,
    PROFILE,
    THREADED,
    SIMULATED,
    CACHEGRIND,
    CACHEGRIND_SIMULATED,
    CALLGRIND,
    TOOLS,
    ROUNDS = 11
};

static const tool tools[TOOLS] = {
    {"native", {.is_native = true}, NULL, ROUNDS},
    {"tally", {.exact.level = TL_CPU_NATIVE}, NULL, ROUNDS},
    {"+call paths",
     {.exact = {.level = TL_CPU_NATIVE, .profiling = TL_PROFILE_WHOLE}},
     NULL,
     ROUNDS},
    {"+threads", {.exact.level = TL_CPU_NATIVE, .environment = COMMAND("THREADS=1")}, NULL, ROUNDS},
    {"+simulation", {.exact = {.level = TL_CPU_NATIVE, .simulate = &tl_sim_standard}}, NULL, 5},
    {"cachegrind",
     {.is_native = true},
     COMMAND("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null",
             "--log-file=/dev/null"),
     3},
    {"+simulation",
     {.is_native = true},
     COMMAND("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes",
             "--cachegrind-out-file=/dev/null", "--log-file=/dev/null"),
     3},
    {"callgrind",
     {.is_native = true},
     COMMAND("valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null",
             "--log-file=/dev/null"),
     1}};

static const char *const workloads[] = {"zlib",  "zstd",     "sqlite", "lua",
                                        "qsort", "snprintf", "cjson"};

/* The CPU time that the command prints, or else the wall time that it took. */
static double measure(const tool *t, const char *const *command)
{
    const char *argv[16];
    size_t count = 0;
    for (const char *const *word = t->wrapper; word && *word; word++)
        argv[count++] = *word;
    do
        argv[count++] = *command;
    while (*command++);

    run r;
    run_command(&r, argv, t->options);
    if (r.status != 0 || (!t->options.is_native && r.result.missing)) {
        fprintf(stderr, "%s failed (%s): %s\n", t->name, r.result.missing, run_output(&r));
        exit(1);
    }
    double seconds = r.output.length ? strtod(run_output(&r), NULL) : r.seconds;
    run_free(&r);
    return seconds;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A machine's speed drifts, so each run is set against a native run made just before. Returns the
 * median of their ratios, or of their differences. */
static double against_native(const tool *t, const char *const *command, bool as_ratio)
{
    double values[ROUNDS] = {0};
    for (int i = 0; i < t->rounds; i++) {
        double native = measure(&tools[NATIVE], command), own = measure(t, command);
        values[i] = as_ratio ? own / native : own - native;
    }
    qsort(values, (size_t)t->rounds, sizeof *values, compare);
    return values[t->rounds / 2];
}

static void stay_on_one_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void print_row(const char *name, const double *values, size_t count, double scale)
{
    printf("%-16s", name);
    for (size_t i = COUNTS; i < count; i++)
        printf("%12.2f", values[i] * scale);
    printf("\n");
    fflush(stdout);
}

static void print_target(const char *name, double value, const char *relation, double target)
{
    bool holds = relation[0] == '<' ? value <= target : value >= target;
    printf("%-32s%8.2f  (target %s %g: %s)\n", name, value, relation, target,
           holds ? "met" : "MISSED");
}

int main(int argc, char **argv)
{
    bool is_quick = (argc > 1 && strcmp(argv[1], "--quick") == 0) || !run_can_find("valgrind");
    size_t tool_count = is_quick ? CACHEGRIND : TOOLS, workload_count = TL_COUNT(workloads);
    double means[TOOLS] = {1, 1, 1, 1, 1, 1, 1, 1}, row[TOOLS] = {0}, worst = 0;
    setenv("TALLY_TRANSLATOR", TRANSLATOR, 0);
    stay_on_one_cpu();

    printf("%-16s", "times native");
    for (size_t i = COUNTS; i < tool_count; i++)
        printf("%12s", tools[i].name);
    printf("\n");
    for (size_t w = 0; w < workload_count; w++) {
        for (size_t i = COUNTS; i < tool_count; i++) {
            row[i] = against_native(&tools[i], COMMAND(WORKLOAD, "time", workloads[w]), true);
            means[i] *= pow(row[i], 1.0 / (double)workload_count);
        }
        print_row(workloads[w], row, tool_count, 1);
        worst = fmax(worst, row[COUNTS]);
    }
    print_row("geometric mean", means, tool_count, 1);

    for (size_t i = COUNTS; i < tool_count; i++)
        row[i] = against_native(&tools[i], COMMAND("true"), false);
    print_row("start-up, ms", row, tool_count, 1e3);
    printf("\nreading the counts takes %.0f ns\n\n",
           measure(&tools[COUNTS], COMMAND(WORKLOAD, "read", "sqlite")) * 1e9);

    print_target("slowdown, geometric mean", means[COUNTS], "<=", 1.4);
    print_target("slowdown, worst", worst, "<=", 2.2);
    if (!is_quick)
        print_target("times faster than cachegrind", means[CACHEGRIND] / means[COUNTS], ">=", 8);
    print_target("with call paths", means[PROFILE], "<=", 2);
    print_target("simulating", means[SIMULATED], "<=", 15);
    if (!is_quick)
        print_target("simulating, times faster", means[CACHEGRIND_SIMULATED] / means[SIMULATED],
                     ">=", 3);
    print_target("start-up, ms", row[COUNTS] * 1e3, "<=", 10);
    return 0;
}
