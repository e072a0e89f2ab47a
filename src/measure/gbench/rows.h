/* From measured benchmarks to the rows that Google Benchmark reports. */
#ifndef TL_MEASURE_GBENCH_ROWS_H
#define TL_MEASURE_GBENCH_ROWS_H

#include "measure/gbench/instances.h"

typedef TL_LIST(tally_gbench_row) tl_gbench_rows;

typedef struct tl_instance_rows {
    const tl_instance *instance;
    tl_gbench_rows repetitions, aggregates;
} tl_instance_rows;

/* Each repetition is the median of an equal share of the trial's workers. */
tl_instance_rows tl_instance_rows_of(const tl_instance *instance, const tl_trial *trial,
                                     const tl_gbench_settings *settings, tl_arena *arena);

/* Adds the fit of a family's growth to the aggregates of the last of its `count` instances. Its
 * coefficients are in `unit`, whatever the family's own. */
void tl_complexity_add(tl_instance_rows *members, size_t count, int unit, tl_arena *arena);

/* Calls a benchmark once more for each observer, and gives its rows the memory manager's figures.
 */
void tl_observers_run(tl_instance_rows *rows, const tl_trial *trial, tl_arena *arena);

/* Our name for one of --benchmark_perf_counters, which are often in upper case. */
const char *tl_perf_counter_metric(const char *name, tl_arena *arena);

/* "N", "NlgN" and so on. */
const char *tl_complexity_name(int complexity);

/* How many of a unit make a second. */
static inline double tl_units_in_a_second(int unit)
{
    static const double counts[] = {1e9, 1e6, 1e3, 1};
    return counts[unit];
}

#endif
