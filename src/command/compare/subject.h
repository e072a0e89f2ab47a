/* A run as comparisons and budgets see it: named things, each with named figures. Spans, tasks,
 * queues and locks are the rows of a report, to which this adds the bounds that a verdict needs. */
#ifndef TL_COMMAND_COMPARE_SUBJECT_H
#define TL_COMMAND_COMPARE_SUBJECT_H

#include "core/base/index.h"
#include "core/view/section.h"

#define TL_WHOLE_PROGRAM "(total)"

typedef struct tl_measure {
    const char *name, *unit;
    tl_repeats repeats; /* if exactly, then always between `low` and `high` */
    double value;       /* NaN if it is missing */
    double low, high;
    tl_reals samples;
    uint64_t steps;
    const char *why;   /* it is missing */
    double percentile; /* such as 99, and then the bounds allow for chance; or 0 */
    bool is_speed;     /* it is an amount over the benchmark's time */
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
    const tl_run_span *span;   /* every span of this name, added up */
    const tl_section *section; /* whose `row` it is; NULL for a benchmark or the program */
    size_t row;
    tl_strings with_statistics; /* the row's metrics that have a total, a maximum and so on */
    const char *untimed;        /* why all of those are missing */
} tl_subject;

typedef struct tl_subjects {
    const tl_run *run;
    TL_LIST(tl_subject) all;
    tl_index index; /* by name and kind */
    TL_LIST(const tl_subject *) indexed;
} tl_subjects;

/* The number in a name such as "p99.9", or 0 if it is not that of a percentile. */
double tl_percentile_named(const char *name);

/* They point into the run, and the arena. */
tl_subjects tl_subjects_of(tl_arena *arena, const tl_run *run);
const tl_subject *tl_subjects_find(const tl_subjects *subjects, const char *kind, const char *name);

/* A measure by its name in any letter case. A span also has METRIC.total, .self, .min, .max and
 * .pNN, where the metric may be left out for time. So have the times of a task, queue or
 * lock. `name` is NULL if there is no such measure. */
tl_measure tl_subject_own_measure(const tl_run *run, const tl_subject *subject, const char *name);

/* The same, where a span, task, queue or lock of the same name may have it instead. */
tl_measure tl_subject_measure(const tl_subjects *subjects, const tl_subject *subject,
                              const char *name);

#endif
