/* Google Benchmark's flags and environment variables, and ours beside them. */
#ifndef TL_MEASURE_GBENCH_FLAGS_H
#define TL_MEASURE_GBENCH_FLAGS_H

#include "measure/suite/main.h"
#include <tally/gbench.h>

typedef struct tl_context_entry {
    const char *key, *value;
} tl_context_entry;
typedef TL_LIST(tl_context_entry) tl_context_entries;

/* What the flags mean. */
typedef struct tl_gbench_settings {
    bool list, dry_run, report_aggregates_only, display_aggregates_only, tabular;
    double min_time, min_warmup_time; /* 0 if not given */
    uint64_t iterations, repetitions;
    int format, out_format, unit, colour; /* `colour` may be TALLY_GBENCH_UNSET */
    const char *out;                      /* or NULL */
    tl_strings perf_counters;
    tl_context_entries context; /* from the flag, and then from the program */
    tl_strings remarks;         /* what was asked for, and has no effect */
    tl_main_options own;
    bool has_own_flags;
    char **argv;
} tl_gbench_settings;

/* Reads the flags as they are now. Lists and text are in `arena`. */
int tl_gbench_settings_read(tl_gbench_settings *settings, tl_arena *arena, tally_error *err);

/* The same, but bad usage ends the program. */
tl_gbench_settings tl_gbench_settings_get(tl_arena *arena);

/* Prints the error, and exits with the status for bad usage. */
_Noreturn void tl_gbench_give_up(const tally_error *err);

extern const char *const tl_gbench_units[];

#endif
