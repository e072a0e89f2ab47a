#include "measure/suite/program.h"

#include "core/base/strings.h"
#include "measure/suite/compile.h"
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool mentions(const void *bytes, size_t size, const char *const *words)
{
    while (*words && !memmem(bytes, size, *words, strlen(*words)))
        words++;
    return *words != NULL;
}

/* Such a program would run its whole suite, and never answer. It is known by a symbol that it
 * imports, or by its usage text; one of ours has our symbols, or the worker's variable. */
static bool has_googles_library(const char *path, size_t size)
{
    static const char *const theirs[] = {"_ZN9benchmark8internal25RegisterBenchmarkInternal",
                                         "_ZN9benchmark22RunSpecifiedBenchmarks",
                                         "[--benchmark_list_tests=", NULL};
    static const char *const ours[] = {"tally_bench_main", "tally_gbench_", "TALLY_WORKER", NULL};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    bool found = !mentions(bytes, size, ours) && mentions(bytes, size, theirs);
    munmap(bytes, size);
    return found;
}

/* Workers only answer requests, so they would pass over these in silence. */
static bool asks_for_googles_output(const char *argument)
{
    static const char *const flags[] = {"--benchmark_out", "--benchmark_format",
                                        "--benchmark_list_tests", "--benchmark_perf_counters"};
    for (size_t i = 0; i < TL_COUNT(flags); i++)
        if (tl_starts_with(argument, flags[i]))
            return true;
    return false;
}

int tl_bench_program_open(tl_bench_program *program, const char *path, char *const *arguments,
                          const char *directory, char *const *environment,
                          const tl_bench_options *options, tally_error *err)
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
    if (has_googles_library(whole, (size_t)about.st_size))
        return tl_fail(err, ENOEXEC,
                       "'%.150s' is linked with Google Benchmark's own library, which tally cannot "
                       "drive. Build it again, unedited, with $(pkg-config --cflags --libs "
                       "tally-gbench) in place of -lbenchmark, or with cmake "
                       "-Dbenchmark_DIR=$(pkg-config --variable=libdir tally)/tally/gbench. "
                       "`tally compare` reads the JSON that it writes now.",
                       path);
    tl_strings argv = {0};
    TL_APPEND(arena, &argv, path);
    for (; arguments && *arguments; arguments++) {
        if (asks_for_googles_output(*arguments))
            return tl_fail(err, EINVAL,
                           "%s works only when the program is run by itself; here, use tally's "
                           "--out, --format, --list or --metrics",
                           *arguments);
        TL_APPEND(arena, &argv, *arguments);
    }
    TL_APPEND(arena, &argv, NULL);
    tl_bench_target target = {tl_arena_copy(arena, whole), (char *const *)argv.items, environment,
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
