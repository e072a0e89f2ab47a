/* Real libraries at work on generated data: the same calls serve tests and benchmarks. */
#ifndef TESTS_EXACT_WORKLOADS_H
#define TESTS_EXACT_WORKLOADS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    void (*run)(void);
    size_t test_size;      /* small enough to single-step */
    size_t benchmark_size; /* some milliseconds of work */
} workload;

/* Makes the data for a workload, or exits. */
const workload *workload_prepare(const char *name, bool is_small);

#endif
