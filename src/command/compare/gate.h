/* The rules: which rows can fail a comparison, what lets one off, and the outcome. Everything that
 * gives a verdict comes through here. docs/compare.md has the same rules in words. */
#ifndef TL_COMMAND_COMPARE_GATE_H
#define TL_COMMAND_COMPARE_GATE_H

#include "command/compare/compare.h"
#include "command/compare/subject.h"
#include <string.h>

/* Better evidence lets a row off if it rose by less than this. */
#define TL_UNCHANGED 0.01

/* A metric's margin, if the user has not given one. */
double tl_usual_margin(const tl_traits *traits);

/* A benchmark, span or program that has figures on both sides. */
typedef struct tl_match {
    const tl_subject *old, *new;
    size_t first_row, rows;
    const tl_pairing *paired_time; /* NULL unless its time was interleaved */
    /* Each says which metric could not be had, and why; or is NULL. */
    const char *lacks_users_gate, *lost_default_gate;
} tl_match;

typedef TL_LIST(tl_match) tl_matches;

/* Sets a row's margin and direction, and whether it gates. Returns false if it is to be left out
 * altogether. */
bool tl_gate_admit(tl_change_row *row, const tl_policy *policy, const tl_traits *traits,
                   tl_arena *arena);

/* Whether a metric gates for this pair of subjects, if the user has not said. */
bool tl_gate_is_default(const tl_match *match, const tl_traits *traits);

/* How many benchmarks failed on the new side. */
size_t tl_gate_failures(const tl_comparison *comparison);

/* Once the rows have verdicts: marks those that fail, and gives each subject and the whole
 * comparison an outcome. `drift` is what the machine alone can do to a time between two runs. */
void tl_gate_decide(tl_comparison *comparison, const tl_matches *matches, const tl_policy *policy,
                    double drift);

/* Its last step, which adds the notes on rows, the alerts and the summary. */
void tl_comparison_word(tl_comparison *comparison, double drift);

static inline bool tl_row_is_for(const tl_change_row *row, const char *metric)
{
    return strcmp(row->metric, metric) == 0;
}

/* The row for another metric of the same subject, or NULL. */
tl_change_row *tl_row_beside(const tl_comparison *comparison, const tl_change_row *row,
                             const char *metric);

/* The best count of instructions that the row's subject has, or NULL. */
const tl_change_row *tl_instructions_beside(const tl_comparison *comparison,
                                            const tl_change_row *row);

#endif
