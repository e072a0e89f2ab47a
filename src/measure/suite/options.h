/* The flags that say how benchmarks are run. */
#ifndef TL_MEASURE_SUITE_OPTIONS_H
#define TL_MEASURE_SUITE_OPTIONS_H

#include "core/base/flags.h"
#include <stdint.h>

/* Zeros give the defaults. */
typedef struct tl_bench_options {
    const char *filter, *metrics, *label, *pin, *cpu_level;
    const char *simulate; /* "", "off", or the simulated processor's settings */
    double time, timeout;
    uint64_t steps, reps;
    bool list, kernel, latency, exact, sites;
    /* These have no flag in the table. */
    bool no_fork;
    bool detail; /* keep instructions by function and line, which takes longer */
} tl_bench_options;

extern const tl_flag tl_bench_flags[];

/* Whether the user has left the simulated processor on; and whether a flag asks for it outright. */
bool tl_bench_simulates(const tl_bench_options *options);
bool tl_bench_asks_to_simulate(const tl_bench_options *options);

/* The whole list that --metrics and --exact stand for. A program built with an earlier release
 * would refuse a newer metric, so of the usual ones this has only those that it says are `known`.
 */
const char *tl_bench_metric_list(const tl_bench_options *options, const tl_strings *known,
                                 tl_arena *arena);

/* What the spans inside a benchmark measure. */
const char *tl_bench_span_metrics(const tl_bench_options *options, tl_arena *arena);

#endif
