/* tally bench */
#include "command/cli/commands.h"
#include "command/cli/judging.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/view/text.h"
#include "measure/revisions/git.h"
#include "measure/suite/compile.h"
#include "measure/suite/passes.h"
#include "measure/suite/program.h"
#include "runtime/meter/catalog.h"
#include <sys/stat.h>
#include <unistd.h>

#define PREVIOUS "previous"

typedef struct bench_options {
    tl_bench_options bench;
    tl_judging judging;
    const char *baseline, *save, *history;
    bool accept;
} bench_options;

static const tl_flag flags[] = {
    TL_FLAG(bench_options, "baseline", TEXT, baseline, "NAME",
            "compare with this, not the previous run"),
    TL_FLAG(bench_options, "save-baseline", TEXT, save, "NAME", "also keep this run under a name"),
    TL_FLAG(bench_options, "accept", SWITCH, accept, NULL,
            "compare the next run with this one, even if this one fails"),
    TL_FLAG(bench_options, "history", TEXT, history, "DIRECTORY",
            "where runs are kept (default .tally)"),
    TL_FLAGS(bench_options, bench, tl_bench_flags),
    TL_FLAGS(bench_options, judging, tl_judging_flags),
    {0},
};

static const char *kept_path(const bench_options *options, tl_run *run, const char *name)
{
    return tl_arena_format(&run->arena, "%s/%s.%s.json", options->history, run->program->name,
                           name);
}

static void make_history(const char *directory, tl_arena *arena)
{
    if (mkdir(directory, 0777) != 0)
        return;
    tl_text everything = {0};
    tl_text_put(&everything, "*\n");
    tl_file_save(tl_arena_format(arena, "%s/.gitignore", directory), &everything, 0666, NULL);
    tl_text_free(&everything);
}

static int prepare_history(const bench_options *options, tl_run *run, tally_error *err)
{
    const char *const names[] = {options->baseline, options->save};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (names[i] && !tl_is_plain_name(names[i]))
            return tl_fail(err, EINVAL,
                           "a baseline cannot be called '%s'; use letters, digits, '-', "
                           "'_' and '.'",
                           names[i]);
    if (options->baseline && access(kept_path(options, run, options->baseline), F_OK) != 0)
        return tl_fail(err, ENOENT, "%s has no baseline '%s'; make it with --save-baseline %s",
                       run->program->name, options->baseline, options->baseline);
    make_history(options->history, &run->arena);
    return tl_file_check_writable(kept_path(options, run, PREVIOUS), err);
}

/* Under a filter, the benchmarks left out were not removed. Moves them to `rest`. */
static void set_aside(tl_run *earlier, const tl_run *run, tl_run *rest)
{
    size_t kept = 0;
    TL_EACH(benchmark, &earlier->benchmarks) {
        if (TL_FIND(&run->benchmarks, benchmark->name))
            earlier->benchmarks.items[kept++] = *benchmark;
        else
            TL_APPEND(&earlier->arena, &rest->benchmarks, *benchmark);
    }
    earlier->benchmarks.count = kept;
}

static int keep(const bench_options *options, tl_run *run, const char *name, tally_error *err)
{
    const char *path = kept_path(options, run, name);
    tl_run earlier = {0}, whole = *run;
    whole.benchmarks.capacity = 0; /* so that it grows in a copy */
    if (options->bench.filter && tl_run_load(path, &earlier, NULL) == 0)
        set_aside(&earlier, run, &whole);
    int status = tl_run_save(&whole, path, 0666, err);
    tl_run_free(&earlier);
    return status;
}

static bool is_text(const bench_options *options)
{
    return options->judging.printed == &tl_export_as_text;
}

/* A program that reads the comparison must find one, even the first time. */
static int compare_with_nothing(bench_options *options, tl_run *run, tally_error *err)
{
    tl_complain("no earlier run to compare with; the next one will show the change");
    if (is_text(options))
        return TL_EXIT_FINE;
    tl_run nothing;
    tl_run_init(&nothing);
    options->judging.allow_empty = true;
    options->judging.policy.fails_undecided = false;
    int status = tl_judging_compare(&options->judging, &nothing, run, NULL, err);
    return status ? status : tl_judging_deliver(&options->judging, &nothing, run, err);
}

/* With no named baseline, an earlier run that will not do is only worth a remark. */
static int compare_with_earlier(bench_options *options, tl_run *run, tally_error *err)
{
    const char *path = kept_path(options, run, options->baseline ? options->baseline : PREVIOUS);
    if (access(path, F_OK) != 0)
        return compare_with_nothing(options, run, err);
    tl_run earlier;
    int failure = tl_run_load(path, &earlier, err), status = TL_EXIT_FINE;
    if (!failure && options->bench.filter)
        set_aside(&earlier, run, &(tl_run){0});
    if (!failure && tl_judging_compare(&options->judging, &earlier, run, NULL, err) == 0)
        status = tl_judging_deliver(&options->judging, &earlier, run, err);
    else if (options->baseline)
        status = err->code;
    else
        tl_complain("%s", err->message);
    tl_run_free(&earlier);
    return status;
}

static int measure(bench_options *options, tl_bench_program *program, const char *out,
                   tally_error *err)
{
    tl_run *run = &program->run;
    if (options->bench.list)
        return tl_cli_list_benchmarks(run);
    if (tl_suite_require_trials(&program->suite, err) || prepare_history(options, run, err))
        return err->code;
    tl_run_add_commit(run);
    tl_suite_measure(&program->suite);
    int fd = is_text(options) ? options->judging.fd : STDERR_FILENO;
    tl_printer printer = tl_printer_for(fd);
    tl_report_text(&printer, run, &(tl_view){0});
    tl_text_put(&printer.text, "\n");
    tl_cli_print(&printer, fd);
    int status = compare_with_earlier(options, run, err);
    status = status < 0 ? tl_cli_refuse(err) : status; /* the run is kept all the same */
    /* Otherwise a regression would pass at the second try. */
    bool is_refused = status == TL_EXIT_FOUND_FAULT && !options->accept;
    if (is_refused)
        tl_complain("this run was not kept, so the next is compared with the same earlier one; "
                    "if the change is intended, pass --accept");
    if ((!is_refused && keep(options, run, PREVIOUS, err)) ||
        (options->save && keep(options, run, options->save, err)) ||
        (out && tl_run_save(run, out, 0666, err)))
        return err->code;
    TL_EACH(benchmark, &run->benchmarks)
        status = !status && benchmark->error ? TL_EXIT_FOUND_FAULT : status;
    return status;
}

static int open_program(bench_options *options, const tl_arguments *arguments,
                        tl_bench_program *program, tally_error *err)
{
    tl_arena *arena = &options->judging.comparison.arena;
    const char *path = arguments->words.items[0];
    tl_judging_ask_for_gates(&options->judging, &options->bench);
    if (!tl_is_source_file(path))
        return tl_bench_program_open(program, path, arguments->command, NULL, NULL, &options->bench,
                                     err);
    make_history(options->history, arena);
    int status = tl_compile(arena, path, arguments->command, options->history, &path, err);
    return status ? status
                  : tl_bench_program_open(program, path, NULL, NULL, NULL, &options->bench, err);
}

static int bench(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    bench_options *options = ctx;
    options->history = options->history ? options->history : ".tally";
    options->bench.detail = true;
    tl_bench_program program = {0};
    bool failed = tl_judging_start(&options->judging,
                                   options->baseline ? options->baseline : "the previous run",
                                   "this run", err) ||
                  open_program(options, arguments, &program, err);
    const char *out = options->judging.out; /* as for the program itself, this is the run */
    options->judging.out = NULL;
    int status = failed ? err->code : measure(options, &program, out, err);
    tl_bench_program_close(&program);
    tl_arena_free(&options->judging.comparison.arena);
    return status;
}

const tl_command tl_bench_command = {
    .name = "bench",
    .summary = "Run a benchmark program, and show the change since its last run",
    .usage = "BINARY [FLAGS] [-- ITS_OWN_ARGUMENTS...]\nFILE.c [FLAGS] [-- COMPILER_FLAGS...]",
    .details = "Here, --out saves the run.\n" TL_JUDGING_HELP,
    .flags = flags,
    .options_size = sizeof(bench_options),
    .least_words = 1,
    .most_words = 1,
    .run = bench};
