/* From Google Benchmark's families to our benchmarks. An instance is one member of a family: one
 * set of arguments, and one number of threads. */
#ifndef TL_MEASURE_GBENCH_INSTANCES_H
#define TL_MEASURE_GBENCH_INSTANCES_H

#include "measure/gbench/flags.h"

/* The parts of a name. */
enum {
    TL_NAME_FUNCTION,
    TL_NAME_ARGS,
    TL_NAME_MIN_TIME,
    TL_NAME_MIN_WARMUP_TIME,
    TL_NAME_ITERATIONS,
    TL_NAME_REPETITIONS,
    TL_NAME_TIME_TYPE,
    TL_NAME_THREADS,
};

typedef struct tl_instance {
    const char *name; /* which another may have too, unlike the name of its benchmark */
    const tally_gbench_family *family;
    tally_gbench_row row; /* what all its rows have in common */
} tl_instance;

typedef struct tl_instances {
    TL_LIST(tl_instance) all;
    size_t first_benchmark; /* the registry's place for the first of them */
} tl_instances;

/* Registers the instances that match `filter`, until tl_instances_close. */
int tl_instances_open(tl_instances *instances, const char *filter,
                      const tl_gbench_settings *settings, tl_arena *arena, tally_error *err);
void tl_instances_close(const tl_instances *instances);

/* NULL for a benchmark that was registered through the C interface. */
const tl_instance *tl_instance_of(const tl_instances *instances, const tl_trial *trial);

/* A row's parts, joined. */
const char *tl_row_run_name(const tally_gbench_row *row, tl_arena *arena);

#endif
