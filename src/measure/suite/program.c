#include "measure/suite/program.h"

#include "measure/suite/compile.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int tl_bench_program_open(tl_bench_program *program, const char *path, char *const *arguments,
                          const char *directory, const tl_bench_options *options, tally_error *err)
{
    tl_run_init(&program->run);
    tl_arena *arena = &program->run.arena;
    char whole[PATH_MAX];
    struct stat about;
    if (!realpath(path, whole) || stat(whole, &about) != 0)
        return tl_fail(err, ENOENT,
                       "cannot find the benchmark program '%s'; build it, or check the path", path);
    if (tl_is_source_file(path) && access(whole, X_OK) != 0)
        return tl_fail(
            err, ENOEXEC,
            "'%s' is source; build it, and give the program. Only `tally bench` compiles", path);
    if (!S_ISREG(about.st_mode) || access(whole, X_OK) != 0)
        return tl_fail(err, EACCES,
                       "'%s' is not a program; for saved runs, use `tally compare` or "
                       "`tally report`",
                       path);
    tl_strings argv = {0};
    TL_APPEND(arena, &argv, path);
    for (; arguments && *arguments; arguments++)
        TL_APPEND(arena, &argv, *arguments);
    TL_APPEND(arena, &argv, NULL);
    tl_bench_target target = {tl_arena_copy(arena, whole), (char *const *)argv.items,
                              .directory = directory};
    if (arena->failed)
        return tl_no_memory(err);
    return tl_suite_open(&program->suite, &target, options, &program->run, err);
}

void tl_bench_program_close(tl_bench_program *program)
{
    tl_suite_close(&program->suite);
    tl_run_free(&program->run);
}
