#include "measure/suite/options.h"

#define FLAG(...) TL_FLAG(tl_bench_options, __VA_ARGS__)

const tl_flag tl_bench_flags[] = {
    FLAG("list", SWITCH, list, NULL, "print the names, and stop"),
    FLAG("filter", TEXT, filter, "REGEX", "only benchmarks whose names match"),
    FLAG("metrics", TEXT, metrics, "LIST", "measure time and these; +LIST adds to the usual ones"),
    FLAG("kernel", SWITCH, kernel, NULL, "count events in the kernel too, where that is allowed"),
    FLAG("time", SECONDS, time, "SECONDS", "budget for each benchmark; soft, above 6 workers"),
    FLAG("steps", COUNT, steps, "N", "steps in a batch, or extra steps in the long run"),
    FLAG("reps", COUNT, reps, "N", "the number of timed workers"),
    FLAG("latency", SWITCH, latency, NULL, "also time single steps: p50, p90, p99 and maximum"),
    FLAG("sites", SWITCH, sites, NULL, "also list where the allocations come from"),
    FLAG("exact", SWITCH, exact, NULL, "only the repeatable figures: exact counts and allocations"),
    FLAG("cpu-level", TEXT, cpu_level, "LEVEL", "for exact counts: x86-64-v2, x86-64-v3 or native"),
    FLAG("pin", TEXT, pin, "CPUS", "run on these processors, such as 2 or 0-3"),
    FLAG("timeout", SECONDS, timeout, "SECONDS", "when a silent benchmark has hung (default 30)"),
    FLAG("label", TEXT, label, "TEXT", "a note to keep with the results"),
    {0},
};

#define REPEATABLE "allocs,alloc-bytes,exact-instructions,exact-branches,rep-iterations,syscalls"
#define COUNTERS                                                                         \
    "instructions,cycles,ipc,branch-misses,L1-dcache-load-misses,L1-icache-load-misses," \
    "stalled-cycles-frontend,stalled-cycles-backend"

const char *tl_bench_metric_list(const tl_bench_options *options, tl_arena *arena)
{
    const char *usual = options->exact ? REPEATABLE : REPEATABLE "," COUNTERS;
    const char *asked = options->metrics;
    if (!asked)
        return tl_arena_format(arena, "time,%s", usual);
    if (asked[0] == '+')
        return tl_arena_format(arena, "time,%s,%s", usual, asked + 1);
    return tl_arena_format(arena, "time,%s", asked);
}

const char *tl_bench_span_metrics(const tl_bench_options *options, tl_arena *arena)
{
    const char *asked = options->metrics;
    if (asked && asked[0] != '+')
        return asked;
    return tl_arena_format(arena, "time,allocs,alloc-bytes%s%s", asked ? "," : "",
                           asked ? asked + 1 : "");
}
