#include "measure/suite/compile.h"

#include "core/base/platform.h"
#include "core/base/strings.h"
#include "measure/child/child.h"
#include "measure/child/lib_folder.h"
#include <string.h>

static bool is_cxx(const char *path)
{
    return tl_ends_with(path, ".cpp") || tl_ends_with(path, ".cc") || tl_ends_with(path, ".cxx");
}

bool tl_is_source_file(const char *path)
{
    return is_cxx(path) || tl_ends_with(path, ".c");
}

int tl_compile(tl_arena *arena, const char *source, char *const *flags, const char *directory,
               const char **program, tally_error *err)
{
    const char *name = tl_base_name(source);
    char lib[PATH_MAX];
    if (!tl_lib_folder_find(TL_SONAME("libtally-bench", "0"), lib))
        return tl_fail(err, ENOENT, "cannot find tally's libraries to link with; install it again");
    *program = tl_arena_format(arena, "%s/%.*s", directory, (int)(strrchr(name, '.') - name), name);
    /* The shell splits $CC, as make would. The user's flags come last, so they can override ours.
     */
    const char *const words[] = {
        "/bin/sh",
        "-c",
        is_cxx(source) ? "exec ${CXX:-c++} \"$@\" >&2" : "exec ${CC:-cc} \"$@\" >&2",
        "tally",
        "-O2",
        "-g",
        "-pthread",
        "-I",
        tl_arena_format(arena, "%s/" TL_LIB_TO_INCLUDE, lib),
        "-I",
        tl_arena_format(arena, "%s/" TL_LIB_TO_INCLUDE "/tally/gbench", lib),
        source,
        "-o",
        *program,
        "-L",
        lib,
        tl_arena_format(arena, "-Wl,-rpath,%s", lib),
        "-ltally-bench",
        TL_HEAP_FLAG,
        "-ltally"};
    tl_strings argv = {0};
    for (size_t i = 0; i < TL_COUNT(words); i++)
        TL_APPEND(arena, &argv, words[i]);
    for (; flags && *flags; flags++)
        TL_APPEND(arena, &argv, *flags);
    if (is_cxx(source)) { /* a Google Benchmark suite may leave main to its library */
        TL_APPEND(arena, &argv, "-ltally-gbench-main");
        TL_APPEND(arena, &argv, "-ltally-bench");
    }
    TL_APPEND(arena, &argv, NULL);
    tl_child child = {.command = (char *const *)argv.items, .role = TL_CHILD_OWNED};
    if (arena->failed)
        return tl_no_memory(err);
    if (tl_child_run(&child, err))
        return err->code;
    if (child.exit_status)
        return tl_fail(err, EINVAL, "'%s' did not compile; libraries and other flags go after --",
                       source);
    return 0;
}
