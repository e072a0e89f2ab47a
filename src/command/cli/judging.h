/* What compare, ab and bench share: their flags, and how a verdict is given. */
#ifndef TL_COMMAND_CLI_JUDGING_H
#define TL_COMMAND_CLI_JUDGING_H

#include "command/compare/compare.h"
#include "core/base/flags.h"

typedef struct tl_judging {
    tl_strings margins, ignored;
    const char *budgets, *format, *out;
    bool strict, allow_empty;
    /* Set by tl_judging_start. */
    tl_policy policy;
    tl_comparison comparison;
    int fd; /* where it is printed */
} tl_judging;

extern const tl_flag tl_judging_flags[];

#define TL_JUDGING_HELP                                                                      \
    "By default these gate, with these margins: time 3%, exact-instructions 1%, allocs 0,\n" \
    "alloc-bytes 1% and peak-bytes 1%. Exit status: 0, or 1 for a regression, or 2 for bad input."

/* Checks the flags before any work is done. Free `comparison.arena` afterwards in any case. */
int tl_judging_start(tl_judging *judging, const char *old_name, const char *new_name,
                     tally_error *err);

/* tl_compare, where --allow-empty may turn having nothing in common into a pass. */
int tl_judging_compare(tl_judging *judging, const tl_run *old, const tl_run *new,
                       const tl_pairings *pairings, tally_error *err);

/* Explains, prints and saves the comparison. Returns the exit status. */
int tl_judging_deliver(tl_judging *judging, tl_run *old, tl_run *new);

/* Appends the rules of a budgets file to `rules`. */
int tl_rules_load(tl_arena *arena, const char *path, tl_rules *rules, tally_error *err);

#endif
