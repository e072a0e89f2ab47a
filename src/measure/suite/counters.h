/* From what benchmarks say of themselves, such as counters and labels, to the run's figures. */
#ifndef TL_MEASURE_SUITE_COUNTERS_H
#define TL_MEASURE_SUITE_COUNTERS_H

#include "measure/suite/suite.h"

/* A counter as its flags say to report it, where a step took `step_ns`. */
double tl_counter_value(const tl_user_counter *counter, const tl_call_report *call,
                        uint64_t threads, double step_ns);

/* Adds the trial's counters, label and size to its result. The run must have its other metrics. */
void tl_counters_add(const tl_trial *trial);

#endif
