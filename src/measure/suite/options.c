#include "measure/suite/options.h"

#include "core/run/metric.h"
#include <string.h>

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
    FLAG("exact", SWITCH, exact, NULL,
         "only the repeatable figures: exact, simulated and allocations"),
    FLAG("cpu-level", TEXT, cpu_level, "LEVEL", "for exact counts: x86-64-v2, x86-64-v3 or native"),
    FLAG("simulate", MODE, simulate, "[=CACHES|off]",
         "simulate even slow steps; CACHES is like l1d=48K,llc=8M"),
    FLAG("pin", TEXT, pin, "CPUS", "run on these processors, such as 2 or 0-3"),
    FLAG("timeout", SECONDS, timeout, "SECONDS", "when a silent benchmark has hung (default 30)"),
    FLAG("label", TEXT, label, "TEXT", "a note to keep with the results"),
    {0},
};

/* The usual metrics of the first release, whose workers do not say which they have. */
static const char first_release[] =
    "time,allocs,alloc-bytes,peak-bytes,exact-instructions,exact-branches,rep-iterations,syscalls,"
    "instructions,cycles,ipc,branch-misses,L1-dcache-load-misses,L1-icache-load-misses,"
    "stalled-cycles-frontend,stalled-cycles-backend";

bool tl_bench_simulates(const tl_bench_options *options)
{
    return !options->simulate || strcmp(options->simulate, "off") != 0;
}

bool tl_bench_asks_to_simulate(const tl_bench_options *options)
{
    return (options->simulate && tl_bench_simulates(options)) ||
           (options->metrics && tl_list_draws_on(options->metrics, TL_FROM_SIMULATOR));
}

const char *tl_bench_metric_list(const tl_bench_options *options, const tl_strings *known,
                                 tl_arena *arena)
{
    tl_strings all =
        tl_split(arena, tl_usual_metrics(arena, TL_USUAL_FOR_BENCHMARKS, !options->exact), ",");
    tl_strings offered = known->count ? *known : tl_split(arena, first_release, ",");
    const char *usual = "";
    TL_EACH(name, &all)
        if (TL_FIND(&offered, *name) &&
            (tl_bench_simulates(options) || !tl_list_draws_on(*name, TL_FROM_SIMULATOR)))
            usual = tl_arena_format(arena, "%s%s%s", usual, *usual ? "," : "", *name);
    const char *list = tl_chosen_metrics(arena, options->metrics, usual, TL_METRIC_TIME);
    if (!tl_list_draws_on(list, TL_FROM_SIMULATOR))
        return list;
    /* The simulated pass is planned from these. A metric that is named twice is shown once. */
    return tl_arena_format(
        arena, "%s," TL_METRIC_INSTRUCTIONS "," TL_METRIC_SIM_CYCLES "," TL_METRIC_SIM_LLC_MISSES,
        list);
}

const char *tl_bench_span_metrics(const tl_bench_options *options, tl_arena *arena)
{
    const char *usual = tl_usual_metrics(arena, TL_USUAL_FOR_BENCHMARK_SPANS, false);
    return tl_chosen_metrics(arena, options->metrics, usual, NULL);
}
