/* The part of `tally history` that builds and measures. */
#ifndef TL_COMMAND_CLI_HISTORY_MEASURE_H
#define TL_COMMAND_CLI_HISTORY_MEASURE_H

#include "command/cli/ab_measure.h"
#include "command/history/history.h"

/* Which history is meant. */
typedef struct tl_history_range {
    const tl_repository *repository;
    const tl_policy *policy;
    const char *base, *head; /* as for tl_first_parents */
    const char *label;
} tl_history_range;

/* Reads what is stored now. Free the history's arena in any case. */
int tl_history_load(const tl_history_range *range, tl_commit_history *history, tally_error *err);

/* Measures the commits that have no figures, or with `again` all of them, and then has ab answer
 * the history's questions. Each result is stored as it comes, so an interruption loses little. */
int tl_history_measure(const tl_history_range *range, const tl_ab_settings *settings, bool again,
                       tally_error *err);

#endif
