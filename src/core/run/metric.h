/* What each metric is like. This is stated once, in metric_table.c or by the program that defines
 * the metric, and is saved in the run. No other code works it out from a name: it asks
 * tl_run_traits. */
#ifndef TL_CORE_RUN_METRIC_H
#define TL_CORE_RUN_METRIC_H

#include "core/json/shape.h"
#include <stdint.h>

/* For code that means one particular metric, such as the time that a speed is worked out from. */
#define TL_METRIC_TIME "time"
#define TL_METRIC_CPU_TIME "cpu-time"
#define TL_METRIC_INSTRUCTIONS "exact-instructions"
#define TL_METRIC_SIM_CYCLES "sim-cycles"
#define TL_METRIC_SIM_LLC_MISSES "sim-llc-misses"
#define TL_METRIC_ALLOCS "allocs"
#define TL_METRIC_ALLOC_BYTES "alloc-bytes"
#define TL_METRIC_PEAK_BYTES "peak-bytes"
#define TL_METRIC_REP_ITERATIONS "rep-iterations"
#define TL_METRIC_SYSCALLS "syscalls"
#define TL_METRIC_HARDWARE_INSTRUCTIONS "instructions"
#define TL_METRIC_CYCLES "cycles"

/* Where a metric's figures come from. A meter reads its sources in this order at a start and in
 * reverse at an end, so that the slow ones stay outside the intervals of the sensitive ones. */
typedef enum tl_source_id {
    TL_FROM_USER,
    TL_FROM_RUSAGE,
    TL_FROM_HEAP,
    TL_FROM_SIMULATOR, /* the translator, while it simulates a processor */
    TL_FROM_EXACT,     /* the translator */
    TL_FROM_PERF,
    TL_FROM_CPU_TIME,
    TL_FROM_CLOCK,
    TL_SOURCES,
    TL_FROM_RATIO = TL_SOURCES, /* computed from two other metrics */
    TL_FROM_RUN,                /* another part of the run has it; a meter cannot be asked for it */
} tl_source_id;

/* The figures of the heap's source and of rusage. The translator's are in core/exact. */
enum { TL_NO_FIELD = -1 };
enum { TL_ALLOCS, TL_ALLOC_BYTES, TL_FREES, TL_FREED_BYTES, TL_PEAK_BYTES, TL_HEAP_FIELDS };
enum {
    TL_USER_TIME,
    TL_SYSTEM_TIME,
    TL_MAX_RSS,
    TL_FAULTS,
    TL_MINOR_FAULTS,
    TL_MAJOR_FAULTS,
    TL_SWITCHES,
    TL_VOLUNTARY_SWITCHES,
    TL_INVOLUNTARY_SWITCHES,
    TL_BLOCK_READS,
    TL_BLOCK_WRITES,
    TL_RUSAGE_FIELDS
};

/* Whether the same work gives the same figure, from the least steady to the most. */
typedef enum tl_repeats {
    TL_REPEATS_LOOSELY, /* it follows the machine's speed and load, as a time does */
    TL_REPEATS_CLOSELY, /* a hardware count of work, which barely does */
    TL_REPEATS_EXACTLY,
} tl_repeats;

/* Which of a run's profiles says where in the code the cost arose. Spans do so for any metric. */
typedef enum tl_attribution {
    TL_BY_SPAN_ONLY,
    TL_BY_CPU_SAMPLE,
    TL_BY_ALLOCATION_SITE,
    TL_BY_TRANSLATED_CODE,
} tl_attribution;

/* The lists of metrics that are measured unless the user names others. */
enum {
    TL_USUAL_FOR_BENCHMARKS = 1 << 0,
    TL_USUAL_FOR_BENCHMARK_SPANS = 1 << 1,
    TL_USUAL_FOR_COMMANDS = 1 << 2,
    TL_USUAL_FOR_DOCTOR = 1 << 3, /* `tally doctor` tries it */
};

/* All zeros describes a cost that varies like a time, adds up, and does not gate. */
typedef struct tl_traits {
    const char *name, *alias;
    const char *unit;
    const char *label;   /* a short heading for a column */
    const char *meaning; /* for `tally events` */

    /* How it is read. */
    tl_source_id source;
    int field; /* which of the source's figures; for an event, the rusage field that stands in */
    uint64_t event_config;
    const char *numerator, *denominator; /* of a ratio, which never adds up */
    uint32_t event_type;
    unsigned usual; /* TL_USUAL_FOR_... */

    /* How it behaves. */
    tl_repeats repeats;
    tl_attribution breakdown;
    bool higher_is_better;
    bool peak;      /* figures combine by the greatest, not the sum */
    bool simulated; /* it comes from a model of a processor, and is to be marked so */
    bool counts_instructions;

    /* How it is judged. */
    bool gates;            /* a change for the worse fails a comparison */
    bool has_margin;       /* otherwise the margin follows from how its figures repeat */
    double margin;         /* a fraction: 0.01 is 1% */
    const char *yields_to; /* it does not gate where both sides have this better metric */

    /* How it is shown. */
    bool headline;     /* a comparison always shows it, and its growth over a family is fitted */
    bool detail;       /* it mostly echoes a headline, so short reports leave it out */
    bool usually_zero; /* a column of zeros is left out */
} tl_traits;

/* A metric as a run describes it. */
typedef struct tl_run_metric {
    const char *name, *unit;
    const char *scope;   /* what it covers */
    const char *source;  /* how it was read */
    const char *missing; /* why there is no figure anywhere in the run, and the remedy */
    const char *numerator, *denominator;
    bool peak;
    /* The rest of its traits, as they are saved; read them through tl_metric_traits. `better` is
     * NULL in a run from before they were saved. */
    const char *label, *better, *repeats;
    bool gates, simulated, detail;
    double margin;
    /* These describe its entry in `totals`. */
    double coverage;
    double low, high;     /* the range over repeats */
    const char *unsteady; /* the likely cause, if the repeats differed */
} tl_run_metric;

extern const tl_shape tl_metric_shape;

/* The table's rows by number, in the order in which reports list them; then NULL. */
const tl_traits *tl_built_in_at(size_t index);

/* The row with this name or alias, or NULL. */
const tl_traits *tl_built_in_find(const char *name);

/* The row for one of a source's figures, such as (TL_FROM_EXACT, TL_EXACT_SYSCALLS), or NULL. */
const tl_traits *tl_built_in_of(tl_source_id source, int field);

/* The traits of the metric called `name`: the table's, overridden by what `described` saved, unless
 * that is NULL. `name`, `unit` and `label` are always set. */
tl_traits tl_metric_traits(const char *name, const tl_run_metric *described);

/* Puts traits, apart from a ratio's halves, into a run's description. The strings are copied. */
void tl_metric_save_traits(tl_arena *arena, tl_run_metric *to, const tl_traits *traits);

/* Whether two figures of it may be added, and a total divided among calls or steps. */
static inline bool tl_adds_up(const tl_traits *traits)
{
    return !traits->peak && !traits->numerator;
}

/* One of the usual lists, such as "time,allocs,...", with or without hardware counters. */
const char *tl_usual_metrics(tl_arena *arena, unsigned usual_for, bool with_hardware);

/* The list that a --metrics flag stands for: `usual` if `asked` is NULL, both for "+LIST", and
 * otherwise `asked` after `always`, which may be NULL. */
const char *tl_chosen_metrics(tl_arena *arena, const char *asked, const char *usual,
                              const char *always);

/* Whether a list names a built-in metric of this source, or a ratio of one. */
bool tl_list_draws_on(const char *list, tl_source_id source);

#endif
