/* tally_bench_main: a benchmark program's command line. */
#include "core/base/file.h"
#include "core/base/self.h"
#include "core/base/strings.h"
#include "core/view/text.h"
#include "measure/suite/passes.h"
#include "runtime/bench/worker.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>
#include <unistd.h>

enum { FINE, BENCHMARK_FAILED, BAD_USAGE };

typedef struct main_options {
    tl_bench_options bench;
    const char *out;
} main_options;

static const tl_flag flags[] = {
    TL_FLAG(main_options, "out", TEXT, out, "FILE", "save the run, as JSON"),
    TL_FLAGS(main_options, bench, tl_bench_flags),
    TL_FLAG(main_options, "no-fork", SWITCH, bench.no_fork, NULL,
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

static int refuse(const tally_error *err)
{
    tl_complain("%s", err->message);
    return BAD_USAGE;
}

static int print(tl_page *page, int fd)
{
    fflush(stdout); /* what the program has printed comes first */
    int status = tl_page_print(page, fd);
    if (!status || status == -EPIPE)
        return FINE;
    tl_complain("cannot write the results: %s", tl_strerror(-status));
    return BAD_USAGE;
}

static int print_help(void)
{
    tl_page page = {0};
    tl_text_put(&page.text, "usage: ");
    tl_text_visible(&page.text, tl_base_name(tl_self_name()));
    tl_text_put(&page.text, " [FLAGS]\n\nMeasures what one step of each benchmark costs.\n\n");
    tl_flags_help(flags, &page.text);
    tl_text_put(&page.text, "\nThe budget is 0.2 s by default. `tally events` lists the metrics.\n"
                            "Exit status: 0, or 1 if a benchmark failed, or 2 for bad usage.\n");
    return print(&page, STDOUT_FILENO);
}

static int print_names(const tl_run *run)
{
    tl_page page = tl_names_page(run);
    return print(&page, STDOUT_FILENO);
}

static void measure(tl_suite *suite)
{
    tl_cpus before;
    bool pins_self = suite->options->no_fork && suite->target.cpus && tl_cpus_allowed(&before) == 0;
    if (pins_self)
        tl_cpus_confine(suite->target.cpus);
    tl_suite_measure(suite);
    if (pins_self)
        tl_cpus_confine(&before);
}

static int measure_and_report(tl_suite *suite, const char *out)
{
    tally_error err;
    tl_run *run = suite->run;
    if (tl_suite_require_trials(suite, &err) || (out && tl_file_check_writable(out, &err)))
        return refuse(&err);
    if (!suite->options->no_fork && tl_self_has_read_input())
        TL_APPEND(&run->arena, &run->warnings,
                  "the program has read its standard input, and the workers' is empty; read a file "
                  "instead, or use --no-fork");
    measure(suite);
    if (run->arena.failed && tl_no_memory(&err))
        return refuse(&err);
    tl_page page = tl_page_for(tl_descriptor_beside(out));
    tl_report_text(&page, run, &(tl_view){0});
    int status = print(&page, tl_descriptor_beside(out));
    if (out && tl_run_save(run, out, 0666, &err) != 0)
        return refuse(&err);
    TL_EACH(benchmark, &run->benchmarks)
        status = !status && benchmark->error ? BENCHMARK_FAILED : status;
    return status;
}

static int control(main_options *options, char **argv)
{
    tl_run run;
    tl_run_init(&run);
    /* main may have taken its own arguments out of argv, and the workers' main will need them. */
    tl_program *self = tl_program_describe(&run.arena, NULL);
    if (self && self->arguments.count && TL_PUSH(&run.arena, &self->arguments))
        argv = (char **)self->arguments.items;
    tl_bench_target target = {.argv = argv, .serve = tl_worker_answer};
    target.directory = first_directory[0] ? first_directory : NULL;
    options->bench.detail = options->out;
    tl_suite suite;
    tally_error err;
    int status = tl_suite_open(&suite, &target, &options->bench, &run, &err) ? refuse(&err)
                 : options->bench.list                                       ? print_names(&run)
                                       : measure_and_report(&suite, options->out);
    tl_suite_close(&suite);
    tl_worker_close();
    tl_run_free(&run);
    return status;
}

int tally_bench_main(int argc, char **argv)
{
    TL_KEEP_ERRNO;
    if (tl_worker_is_wanted()) {
        tl_worker_serve();
        exit(0); /* what follows the call in main is for the user's own run */
    }
    main_options options = {0};
    tl_arguments arguments = {0};
    tally_error err;
    /* A program that shortens argc may not have moved the NULL. */
    size_t count = argv && argc > 0 ? (size_t)argc : 0;
    char **words = tl_arena_alloc(&arguments.arena, count + 2, sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        words[i] = argv[i];
    int failure =
        words ? tl_flags_parse(flags, words + 1, &options, &arguments, &err) : tl_no_memory(&err);
    if (!failure && arguments.words.count)
        failure = tl_fail(&err, EINVAL, "unexpected argument '%s'; choose benchmarks with --filter",
                          arguments.words.items[0]);
    int status = failure ? refuse(&err) : arguments.help ? print_help() : control(&options, words);
    tl_arena_free(&arguments.arena);
    return status;
}
