/* A comparison of two runs: the model, and its file. */
#ifndef TL_CORE_RUN_COMPARISON_H
#define TL_CORE_RUN_COMPARISON_H

#include "core/run/run.h"

#define TL_COMPARISON_FORMAT "tally-comparison"
enum { TL_COMPARISON_VERSION = 1 };

#define TL_WORSE "worse"   /* the whole interval lies beyond the margin */
#define TL_BETTER "better" /* the same, on the other side */
#define TL_SAME "same"     /* it lies wholly within the margin */
#define TL_UNSURE "unsure"
#define TL_CHANGED "changed" /* beyond the margin, where neither more nor less is better */

/* The outcomes of a benchmark, and of a whole comparison. */
#define TL_PASSED "passed" /* we looked, and found nothing */
#define TL_FAILED "failed"
#define TL_UNDECIDED "undecided"

/* A row is cleared by this, or by the name of the metric that let it off. */
#define TL_CLEARED_BY_LAYOUT "layout"

/* A part of the code that accounts for some of a change. All after `new` may be absent. */
typedef struct tl_cause {
    const char *kind; /* "function", "site" or "span"; or "rest" for what the others leave over */
    const char *name;
    const char *unit;
    double old, new;    /* the cost that it answers for, on the row's basis */
    const char *metric; /* of those, which may stand in for the row's */
    bool estimated;
    const char *file;
    uint64_t line;
    bool line_is_old; /* the line is gone, and is numbered as the old side had it */
    const char *former_name;
    const char *caller;          /* of a function that runs on one side only, with its line */
    const char *callee;          /* where the change lies, if not in the function's own code */
    double old_calls, new_calls; /* to that one */
    /* "work", "memory", "branches", "latency", "atomics", "page faults" or "system calls". */
    const char *cost;
    const char *system_call;
    const char *text; /* all of this in words */
} tl_cause;

/* One metric of one benchmark, span or program. Changes are fractions: 0.01 is +1%. */
typedef struct tl_change_row {
    const char *name, *metric;
    const char *kind; /* what `name` is: "benchmark", "span", "program" and so on */
    const char *unit;
    bool higher_is_better;
    bool has_no_direction; /* this is not saved */
    double percentile;     /* such as 99, if the row is for one; else NaN */
    double old, new;
    double change;    /* NaN from a zero */
    double low, high; /* its interval; NaN where there is none, or no bound */
    double margin;
    const char *verdict;
    bool gates;             /* it can fail the comparison */
    bool fails;             /* and it does */
    bool is_ignored;        /* by a line of the budgets. This is not saved */
    bool has_users_margin;  /* then nothing clears it. This is not saved */
    const char *cleared_by; /* the better evidence by which a worse row does not, or NULL */
    const char *note;
    TL_LIST(tl_cause) causes;
} tl_change_row;

/* What further measurement could change an outcome. */
typedef enum tl_need { TL_NEEDS_NOTHING, TL_NEEDS_PAIRS, TL_NEEDS_PLACEMENTS } tl_need;

typedef struct tl_outcome {
    const char *name;
    const char *kind; /* as in a row; or "rule", for a margin that applies to nothing */
    const char *outcome;
    const char *why; /* it did not pass, unless a failing row or an entry in `failed` says so */
    tl_need need;    /* this is not saved */
} tl_outcome;

typedef struct tl_failure {
    const char *name;
    const char *side; /* "old" or "new" */
    const char *error;
} tl_failure;

typedef struct tl_comparison {
    tl_arena arena;
    const char *format;
    uint64_t version;
    bool interleaved; /* by `tally ab`, rather than from separate runs */
    bool passed;      /* the exit status is 0, which it can also be when the outcome is undecided */
    const char *outcome; /* NULL in a file of the first release */
    TL_LIST(tl_outcome) outcomes;
    const char *summary; /* the verdict in a sentence */
    const char *old_name, *new_name;
    double time_change; /* the geometric mean over the rows for time */
    TL_LIST(tl_change_row) rows;
    tl_strings added, removed, skipped;
    size_t newly_skipped; /* not saved */
    TL_LIST(tl_failure) failed;
    tl_strings alerts; /* warnings about the gate itself, to be shown first */
    tl_strings warnings;
    tl_run *old_run, *new_run; /* in a saved file only */
} tl_comparison;

extern const tl_shape tl_comparison_shape;

void tl_comparison_init(tl_comparison *comparison);
size_t tl_outcomes_that_are(const tl_comparison *comparison, const char *outcome);
bool tl_row_is(const tl_change_row *row, const char *verdict);
bool tl_row_has_moved(const tl_change_row *row); /* it is worse, or better */

/* Whether the row is one of the simulator's lesser figures, which short reports leave to the note
 * on sim-cycles. One that the user has made a gate is not. */
bool tl_row_only_explains(const tl_change_row *row);

#endif
