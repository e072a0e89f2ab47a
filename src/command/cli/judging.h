/* What compare, ab and bench share: their flags, and how a verdict is given. */
#ifndef TL_COMMAND_CLI_JUDGING_H
#define TL_COMMAND_CLI_JUDGING_H

#include "command/compare/compare.h"
#include "command/export/formats.h"
#include "measure/suite/options.h"

typedef struct tl_judging {
    tl_strings margins, ignored, higher, lower;
    const char *budgets, *format, *out, *undecided;
    bool strict, allow_empty;
    /* Set by tl_judging_start. */
    tl_policy policy;
    tl_comparison comparison;
    int fd;                                  /* where it is printed */
    const tl_export_format *printed, *saved; /* NULL for JSON */
} tl_judging;

extern const tl_flag tl_judging_flags[];

#define TL_JUDGING_HELP                                                                         \
    "By default these gate, with these margins: time 3%, sim-cycles 2%, allocs 0, and 1% for\n" \
    "exact-instructions, syscalls, alloc-bytes and peak-bytes. The exit status is 0 if it "     \
    "passed\n"                                                                                  \
    "or is undecided, 1 if it failed, and 2 for bad input."

/* Checks the flags before any work is done. Free `comparison.arena` afterwards in any case. */
int tl_judging_start(tl_judging *judging, const char *old_name, const char *new_name,
                     tally_error *err);

/* Adds to the options whatever has been given a margin and is not measured unless asked for. */
void tl_judging_ask_for_gates(tl_judging *judging, tl_bench_options *options);

/* tl_compare, where --allow-empty may turn having nothing in common from an error into an undecided
 * outcome. */
int tl_judging_compare(tl_judging *judging, const tl_run *old, const tl_run *new,
                       const tl_pairings *pairings, tally_error *err);

/* Writes an answer in a format, which is NULL for JSON. Only a saved answer holds its runs. */
typedef void tl_answer_writer(tl_printer *printer, const void *answer,
                              const tl_export_format *format, bool is_saved);

/* Prints an answer, and saves it if --out asks. Returns what a command does, which is
 * TL_EXIT_FOUND_FAULT if that went well and `is_fault`. */
int tl_judging_answer(const tl_judging *judging, tl_answer_writer *write, const void *answer,
                      bool is_fault, tally_error *err);

/* Explains, prints and saves the comparison. Returns what a command does. */
int tl_judging_deliver(tl_judging *judging, tl_run *old, tl_run *new, tally_error *err);

/* Appends the rules of a budgets file to `rules`. */
int tl_rules_load(tl_arena *arena, const char *path, tl_rules *rules, tally_error *err);

#endif
