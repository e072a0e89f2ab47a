/* A run as comparisons and budgets see it: named things, each with named figures. */
#ifndef TL_COMMAND_COMPARE_SUBJECT_H
#define TL_COMMAND_COMPARE_SUBJECT_H

#include "core/run/run.h"

#define TL_WHOLE_PROGRAM "(total)"

typedef struct tl_measure {
    const char *name, *unit;
    tl_repeats repeats; /* if exactly, then always between `low` and `high` */
    double value;       /* NaN if it is missing */
    double low, high;
    tl_reals samples;
    uint64_t steps;
    const char *why; /* it is missing */
    double
        percentile; /* such as 99, if it is one; then `low` and `high` allow for chance. Else 0 */
    bool is_speed;  /* it is an amount over the benchmark's time */
    bool has_no_direction;
    bool only_if_named; /* a comparison leaves it out, unless the user gives it a margin */
} tl_measure;

typedef struct tl_subject {
    const char *name;
    /* "benchmark" (per step), "span" (per call), "program" (in all); or "task", "queue" or "lock",
     * whose times are means and whose counts are totals. */
    const char *kind;
    TL_LIST(tl_measure) measures;
    const tl_run_benchmark *benchmark;
    const tl_run_span *span; /* every span of this name, added up */
    struct {
        const char *name;
        const tl_durations *durations; /* NULL if there were none */
    } timed[3];
    const char *untimed; /* why all of those are missing */
} tl_subject;

typedef struct tl_subjects {
    const tl_run *run;
    TL_LIST(tl_subject) all;
    const tl_subject **by_name;
} tl_subjects;

/* The number in a name such as "p99.9", or 0 if it is not that of a percentile. */
double tl_percentile_named(const char *name);

/* They point into the run, and the arena. */
tl_subjects tl_subjects_of(tl_arena *arena, const tl_run *run);
const tl_subject *tl_subjects_find(const tl_subjects *subjects, const char *kind, const char *name);

/* A measure by its name in any letter case. A span also has METRIC.total, .self, .min, .max and
 * .pNN, where the metric may be left out for time. So have the times of a task, queue or
 * lock. `name` is NULL if there is no such measure. */
tl_measure tl_subject_own_measure(const tl_subjects *subjects, const tl_subject *subject,
                                  const char *name);

/* The same, where a span, task, queue or lock of the same name may have it instead. */
tl_measure tl_subject_measure(const tl_subjects *subjects, const tl_subject *subject,
                              const char *name);

#endif
