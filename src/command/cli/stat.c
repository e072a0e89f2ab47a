/* tally stat */
#include "measure/stat/stat.h"
#include "command/cli/commands.h"
#include "core/base/file.h"

#define FLAG(...) TL_FLAG(tl_stat_options, __VA_ARGS__)
static const tl_flag flags[] = {
    FLAG("metrics", TEXT, metrics, "LIST", "what to measure; +LIST adds to the usual ones"),
    FLAG("kernel", SWITCH, kernel, NULL, "count events in the kernel too, where that is allowed"),
    FLAG("exact", SWITCH, exact, NULL, "count instructions exactly, under the translator"),
    FLAG("simulate", MODE, simulate, "[=CACHES]",
         "also simulate cycles and misses; CACHES is like l1d=48K,llc=8M"),
    FLAG("cpu-level", TEXT, cpu_level, "LEVEL", "for --exact: x86-64-v2, x86-64-v3 or native"),
    FLAG("reps", COUNT, reps, "N", "run it N times, and keep the median and the range"),
    TL_FLAGS(tl_stat_options, fixture, tl_fixture_flags),
    FLAG("out", TEXT, out, "FILE", "save the run; with --exact, by function and line too"),
    FLAG("label", TEXT, label, "TEXT", "a note to keep with the results"),
    {0},
};

static int stat_command(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    const tl_stat_options *options = ctx;
    if (options->out && tl_file_check_writable(options->out, err) != 0)
        return err->code;
    tl_run run;
    tl_run_init(&run);
    tl_child child = {.command = arguments->command};
    run.label = options->label;
    bool failed = tl_stat_measure(options, &child, &run, err);
    int status =
        tl_cli_report_command(&child, &run, options->out, &(tl_view){0}, failed ? err : NULL);
    tl_run_free(&run);
    return status;
}

const tl_command tl_stat_command = {
    .name = "stat",
    .summary = "Measure a whole command",
    .usage = "[FLAGS] -- COMMAND...",
    .details = "The figures go to stderr. The exit status is the command's.",
    .flags = flags,
    .options_size = sizeof(tl_stat_options),
    .runs_command = true,
    .run = stat_command};
