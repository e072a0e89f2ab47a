/* A benchmark's results. */
#ifndef TL_CORE_RUN_BENCHMARK_H
#define TL_CORE_RUN_BENCHMARK_H

#include "core/run/code.h"
#include "core/run/metric.h"
#include "core/run/profile.h"
#include "core/run/stacks.h"
#include "core/stats/histogram.h"

/* The qualities of a figure. */
#define TL_REPEATABLE "repeatable" /* counted at a fixed step count, and the same each time */
#define TL_UNSTEADY "unsteady"     /* meant to be repeatable, but it varied */
#define TL_MEASURED "measured"     /* the median over worker processes */
#define TL_SCALED "scaled"         /* the same, from counters that ran part of the time */
#define TL_MISSING "missing"

/* One metric's cost per step. */
typedef struct tl_figure {
    const char *name;
    double value;
    double low, high; /* a 95% interval; for an unsteady figure, the range seen */
    double best;
    double coverage;
    const char *quality;
    const char *why;  /* it is missing, or unsteady */
    uint64_t steps;   /* that it was counted over, where the figure may depend on them */
    tl_reals samples; /* one from each worker */
} tl_figure;

typedef struct tl_latency {
    double p50, p90, p99, max;
    uint64_t count;
    tl_histogram histogram; /* of picoseconds */
} tl_latency;

/* Works out the percentiles from the histogram. */
void tl_latency_settle(tl_latency *latency);

/* Adds `from`, which may be NULL, to `*into`, which is made if need be. */
void tl_latency_merge(tl_arena *arena, tl_latency **into, const tl_latency *from);

/* Where a whole command stands among those that it took turns with. */
typedef struct tl_rank {
    const char *metric;      /* that they are ranked by */
    uint64_t place;          /* from 1; those that cannot be told apart share one */
    double ratio, low, high; /* to the first, with its interval */
} tl_rank;

/* What one turn of a string instruction weighs, in instructions. */
#define TL_REP_ITERATION_WORK (1.0 / 16)

/* The figures of uneven steps have their rare part to within this share of it. */
#define TL_RARE_COST_ERROR 0.1

typedef struct tl_run_benchmark {
    const char *name;
    const char *error, *skipped;
    const char *family; /* with an argument: the name without it */
    double arg;
    uint64_t threads; /* that ran it at once; 0 unless its family chooses a number */
    bool manual_time; /* its time is what it said itself */
    const char *label;
    const char *form; /* "loop" or "steps" */
    uint64_t steps;   /* in each timed batch */
    uint64_t workers;
    /* A cost that few steps pay was looked for over this many consecutive steps, or 0. */
    uint64_t covered_steps;
    /* If steps were uneven: how many it takes for a fair mean, and the share of the mean work that
     * the cheapest stretch of them lacked. Else 0 and NaN. */
    uint64_t mean_steps;
    double rare_share;
    bool threaded; /* other threads worked during its steps, or may have */
    bool waits;    /* its steps blocked in the kernel */
    bool crowded;  /* too few processors were free for its threads to run together */
    TL_LIST(tl_figure) per_step;
    double bytes_per_step, items_per_step, bytes_per_second, items_per_second;
    tl_latency *latency;
    tl_rank *rank;
    tl_run_code *exact;
    tl_run_profile profile;
    tl_run_sites sites;   /* per step */
    tl_run_sites samples; /* of the CPU, with times per step; `tally ab` takes them at need */
    tl_strings warnings;
} tl_run_benchmark;

/* How a family's cost grows with its argument. */
typedef struct tl_run_growth {
    const char *name, *metric, *order;
    double coefficient, error;
} tl_run_growth;

extern const tl_shape tl_figure_shape, tl_latency_shape, tl_rank_shape, tl_benchmark_shape,
    tl_growth_shape;

/* The `source` of a metric that benchmarks report themselves, and so only some of them have. */
#define TL_COUNTER_SOURCE "the benchmark's own counter"
bool tl_metric_is_counter(const tl_run_metric *metric);

/* A metric's cost per step, or NaN. */
double tl_benchmark_value(const tl_run_benchmark *benchmark, const char *metric);

bool tl_figure_is(const tl_figure *figure, const char *quality);

/* A benchmark's body is a function that has this before the benchmark's name. */
#define TL_BODY_PREFIX "tally_body_"

/* The name of the benchmark whose body a function is; any other function's own. */
const char *tl_benchmark_behind(const char *function);

#endif
