/* The stored figures of a line of commits, as series, and what changed along them. This reads no
 * file and starts nothing. */
#ifndef TL_COMMAND_HISTORY_HISTORY_H
#define TL_COMMAND_HISTORY_HISTORY_H

#include "command/compare/compare.h"
#include "command/history/note.h"
#include "core/view/printer.h"
#include "measure/revisions/repository.h"

/* A commit that has figures. */
typedef struct tl_history_point {
    const tl_commit *commit;
    tl_note_records records;
} tl_history_point;

/* One metric of one benchmark. */
typedef struct tl_history_series {
    tl_traits
        traits; /* whether it gates, its direction and its margin are as the rules have them */
    bool ignored;
    double *values; /* one for each point; NaN where there is none */
    bool *varies;   /* the same: the figure would not come out alike a second time */
} tl_history_series;

/* Where a benchmark's figures at one point were read from. Both are NULL if it has none. */
typedef struct tl_history_source {
    const tl_note_record *record;
    const tl_note_benchmark *figures;
} tl_history_source;

typedef struct tl_history_benchmark {
    const char *name, *program;
    const char *title;          /* the name, with the program if another has one of that name */
    tl_history_source *sources; /* one for each point */
    TL_LIST(tl_history_series) series;
} tl_history_benchmark;

/* A step, which one commit made, or a drift, which is spread over many. */
typedef struct tl_history_change {
    const tl_history_benchmark *benchmark;
    const tl_history_series *series;
    size_t from, to; /* points */
    double old, new;
    bool confirmed; /* by ab */
    tl_note_causes causes;
} tl_history_change;

typedef TL_LIST(tl_history_change) tl_history_changes;

/* A point whose figures were not measured like those before it. */
typedef struct tl_history_break {
    size_t at;
    const char *why;
} tl_history_break;

/* A commit that was tried and has no figures, or whose note cannot all be read. */
typedef struct tl_history_fault {
    const tl_commit *commit;
    const char *why;
    bool has_figures;
} tl_history_fault;

/* Two points that ab has yet to compare, to confirm or to explain a change between them. */
typedef struct tl_history_question {
    const char *program;
    size_t from, to;
    tl_strings names;   /* of benchmarks */
    size_t unconfirmed; /* how many of their changes are not reported until then */
} tl_history_question;

typedef struct tl_commit_history {
    tl_arena arena;
    const char *title;
    TL_LIST(tl_history_point) points; /* oldest first */
    TL_LIST(tl_history_benchmark) benchmarks;
    TL_LIST(tl_history_fault) faults;
    tl_history_changes steps, drifts; /* in the order of their commits */
    TL_LIST(tl_history_break) breaks;
    TL_LIST(tl_history_question) questions;
} tl_commit_history;

/* Reads the notes of `commits`, whose items must outlast it, and finds the changes. `policy` sets
 * the margins. With a `label`, only the records that have it count. Free `arena` in any case. */
int tl_history_read(tl_commit_history *history, const tl_commits *commits, const tl_policy *policy,
                    const char *label, tally_error *err);

/* Its last step, which fills `steps`, `drifts`, `breaks` and `questions`. */
void tl_history_find_changes(tl_commit_history *history);

/* As a fraction; NaN from a zero. */
double tl_history_change_size(const tl_history_change *change);

/* TL_WORSE or TL_BETTER. */
const char *tl_history_change_verdict(const tl_history_change *change);

/* How many commits between a change's two ends have no figures for it. */
size_t tl_history_change_gap(const tl_commit_history *history, const tl_history_change *change);

/* How many changes wait for ab before they can be reported. */
size_t tl_history_unconfirmed(const tl_commit_history *history);

void tl_history_text(tl_printer *printer, const tl_commit_history *history);
void tl_history_markdown(tl_printer *printer, const tl_commit_history *history);
void tl_history_json(tl_printer *printer, const tl_commit_history *history);

#endif
