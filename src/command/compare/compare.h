/* Did it get worse? Verdicts on two runs. */
#ifndef TL_COMMAND_COMPARE_COMPARE_H
#define TL_COMMAND_COMPARE_COMPARE_H

#include "command/compare/rules.h"
#include "core/run/comparison.h"
#include "core/stats/pairing.h"

typedef struct tl_policy {
    tl_rules rules; /* margins, ignores and directions; a later one overrides an earlier */
    bool strict, fails_undecided;
} tl_policy;

/* Fills a fresh comparison, which points into both runs. `pairings` is NULL for separate runs.
 * Fails if the runs are unlike (-EDOM), or have nothing in common (-ENOENT; the lists of what was
 * added and removed are then filled). */
int tl_compare(tl_comparison *out, const tl_run *old, const tl_run *new, const tl_policy *policy,
               const tl_pairings *pairings, tally_error *err);

/* Adds to each worse or better row the functions, sites and spans that account for it. */
void tl_compare_explain(tl_comparison *comparison, const tl_run *old, const tl_run *new);

#endif
