/* The subcommands. Each has a file of its own, which defines one of these. */
#ifndef TL_COMMAND_CLI_COMMANDS_H
#define TL_COMMAND_CLI_COMMANDS_H

#include "core/base/flags.h"
#include "core/view/printer.h"
#include "core/view/view.h"
#include "measure/child/child.h"

enum { TL_EXIT_FINE, TL_EXIT_FOUND_FAULT, TL_EXIT_BAD_INPUT };

typedef struct tl_command {
    const char *name;
    const char *summary; /* one line, for the list of commands */
    const char *usage;   /* what follows "tally NAME"; one line for each form */
    const char *details; /* optional: the end of its help */
    const tl_flag *flags;
    size_t options_size; /* of the struct that the flags fill, which starts as zeros */
    size_t least_words, most_words;
    bool runs_command;      /* its first word starts a command line, even without "--" */
    bool may_lack_command;  /* it then says itself what is wrong */
    bool may_replace_input; /* --out may name one, since the result holds all that it did */
    /* Returns the exit status; or for bad input, a negative errno, and main prints the cause. */
    int (*run)(void *options, const tl_arguments *arguments, tally_error *err);
} tl_command;

extern const tl_command tl_doctor_command, tl_events_command, tl_stat_command, tl_record_command,
    tl_report_command, tl_bench_command, tl_compare_command, tl_ab_command, tl_check_command,
    tl_merge_command, tl_top_command, tl_serve_command, tl_mcp_command, tl_history_command,
    tl_bisect_command;

/* Each prints what it has to say, and returns the exit status that goes with that. */
int tl_cli_refuse(const tally_error *err);
int tl_cli_print(tl_printer *printer, int fd);
int tl_cli_list_benchmarks(const tl_run *run);

/* Saves the text as `out`, or if that is NULL, prints it on stdout. It frees the printer, and
 * returns what a command does. */
int tl_cli_emit(tl_printer *printer, const char *out, tally_error *err);

/* How `stat` and `record` end. Unless there is a `failure` to print, this saves the run as `out`,
 * which may be NULL, and prints it on stderr. Returns the command's exit status, or else ours. */
int tl_cli_report_command(const tl_child *child, tl_run *run, const char *out, const tl_view *view,
                          const tally_error *failure);

#endif
