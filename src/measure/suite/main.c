/* tally_bench_main: a benchmark program's command line. */
#include "measure/suite/main.h"

#include "core/base/file.h"
#include "core/base/self.h"
#include "core/base/strings.h"
#include "core/view/text.h"
#include "measure/revisions/git.h"
#include "measure/suite/passes.h"
#include "runtime/bench/worker.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>
#include <unistd.h>

const tl_flag tl_main_flags[] = {
    TL_FLAG(tl_main_options, "out", TEXT, out, "FILE", "save the run, as JSON"),
    TL_FLAGS(tl_main_options, bench, tl_bench_flags),
    TL_FLAG(tl_main_options, "no-fork", SWITCH, bench.no_fork, NULL,
            "run everything in this process, as for a debugger"),
    {0},
};

/* Workers run main again, so they start where this process did, wherever main has gone since. */
static char first_directory[PATH_MAX];

__attribute__((constructor(102))) static void remember_directory(void)
{
    TL_KEEP_ERRNO;
    if (!getcwd(first_directory, sizeof first_directory))
        first_directory[0] = '\0';
}

int tl_main_refuse(const tally_error *err)
{
    tl_complain("%s", err->message);
    return TL_MAIN_BAD_USAGE;
}

int tl_main_print(tl_printer *printer, int fd)
{
    fflush(stdout); /* what the program has printed comes first */
    int status = tl_printer_flush(printer, fd);
    if (!status || status == -EPIPE)
        return TL_MAIN_FINE;
    tl_complain("cannot write the results: %s", tl_strerror(-status));
    return TL_MAIN_BAD_USAGE;
}

tl_printer tl_main_usage(const char *summary)
{
    tl_printer printer = {0};
    tl_text_format(&printer.text, "usage: %s [FLAGS]\n\n%s\n\n",
                   tl_printer_visible(&printer, tl_base_name(tl_self_name())), summary);
    return printer;
}

static int print_help(void)
{
    tl_printer printer = tl_main_usage("Measures what one step of each benchmark costs.");
    tl_flags_help(tl_main_flags, &printer.text);
    tl_text_put(&printer.text,
                "\nThe budget is 0.2 s by default. `tally events` lists the metrics.\n"
                "Exit status: 0, or 1 if a benchmark failed, or 2 for bad usage.\n");
    return tl_main_print(&printer, STDOUT_FILENO);
}

static int print_names(const tl_run *run)
{
    tl_printer printer = tl_benchmark_names(run);
    return tl_main_print(&printer, STDOUT_FILENO);
}

int tl_main_open(tl_suite *suite, tl_run *run, tl_main_options *options, char **argv,
                 tally_error *err)
{
    tl_run_init(run);
    /* main may have taken its own arguments out of argv, and the workers' main will need them. */
    tl_program *self = tl_program_describe(&run->arena, NULL);
    if (self && self->arguments.count && TL_PUSH(&run->arena, &self->arguments))
        argv = (char **)self->arguments.items;
    tl_bench_target target = {.argv = argv, .serve = tl_worker_answer};
    target.directory = first_directory[0] ? first_directory : NULL;
    options->bench.detail = options->out;
    return tl_suite_open(suite, &target, &options->bench, run, err);
}

void tl_main_close(tl_suite *suite)
{
    tl_suite_close(suite);
    tl_worker_close();
    tl_run_free(suite->run);
}

int tl_main_measure(tl_suite *suite, const char *out, void (*measure)(tl_suite *suite),
                    tally_error *err)
{
    tl_run *run = suite->run;
    if (tl_suite_require_trials(suite, err) || (out && tl_file_check_writable(out, err)))
        return err->code;
    if (!suite->options->no_fork && tl_self_has_read_input())
        TL_WARN(run,
                "the program has read its standard input, and the workers' is empty; read a file "
                "instead, or use --no-fork");
    if (out)
        tl_run_add_commit(run);
    tl_cpus before;
    bool pins_self = suite->options->no_fork && suite->target.cpus && tl_cpus_allowed(&before) == 0;
    if (pins_self)
        tl_cpus_confine(suite->target.cpus);
    measure(suite);
    if (pins_self)
        tl_cpus_confine(&before);
    return run->arena.failed ? tl_no_memory(err) : 0;
}

int tl_main_report(const tl_run *run, int fd, const char *out)
{
    tally_error err;
    tl_printer printer = tl_printer_for(fd);
    tl_report_text(&printer, run, &(tl_view){0});
    int status = tl_main_print(&printer, fd);
    return out && tl_run_save(run, out, 0666, &err) != 0 ? tl_main_refuse(&err) : status;
}

static int measure_and_report(tl_suite *suite, const char *out)
{
    tally_error err;
    if (tl_main_measure(suite, out, tl_suite_measure, &err))
        return tl_main_refuse(&err);
    int status = tl_main_report(suite->run, tl_descriptor_beside(out), out);
    TL_EACH(benchmark, &suite->run->benchmarks)
        status = !status && benchmark->error ? TL_MAIN_BENCHMARK_FAILED : status;
    return status;
}

static int control(tl_main_options *options, char **argv)
{
    tl_run run;
    tl_suite suite;
    tally_error err;
    int status =
        tl_main_open(&suite, &run, options, argv, &err) ? tl_main_refuse(&err) : TL_MAIN_FINE;
    if (!status)
        status = options->bench.list ? print_names(&run) : measure_and_report(&suite, options->out);
    tl_main_close(&suite);
    return status;
}

int tally_bench_main(int argc, char **argv)
{
    TL_KEEP_ERRNO;
    if (tl_worker_is_wanted()) {
        tl_worker_serve();
        exit(0); /* what follows the call in main is for the user's own run */
    }
    tl_main_options options = {0};
    tl_arguments arguments = {0};
    tally_error err;
    /* A program that shortens argc may not have moved the NULL. */
    size_t count = argv && argc > 0 ? (size_t)argc : 0;
    char **words = tl_arena_alloc(&arguments.arena, count + 2, sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        words[i] = argv[i];
    int failure = words ? tl_flags_parse(tl_main_flags, words + 1, &options, &arguments, &err)
                        : tl_no_memory(&err);
    if (!failure && arguments.words.count)
        failure = tl_fail(&err, EINVAL, "unexpected argument '%s'; choose benchmarks with --filter",
                          arguments.words.items[0]);
    int status;
    if (failure)
        status = tl_main_refuse(&err);
    else
        status = arguments.help ? print_help() : control(&options, words);
    tl_arena_free(&arguments.arena);
    return status;
}
