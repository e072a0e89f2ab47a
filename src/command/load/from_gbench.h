/* Imports Google Benchmark's JSON. Part of the command. */
#ifndef TL_COMMAND_LOAD_FROM_GBENCH_H
#define TL_COMMAND_LOAD_FROM_GBENCH_H

#include "core/run/run.h"

/* Marks a row of our own export whose cpu_time only repeats its real_time. */
#define TL_GBENCH_NO_CPU_TIME "tally_cpu_time_is_real_time"

/* Fills an empty run from `text`. `path` is for messages. */
int tl_run_from_gbench(tl_run *run, const char *path, const char *text, tally_error *err);

#endif
