#include "command/cli/compile.h"

#include "core/base/self.h"
#include "core/base/strings.h"
#include "measure/child/child.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? dot : "";
}

static bool is_cxx(const char *path)
{
    const char *extension = extension_of(path);
    return !strcmp(extension, ".cpp") || !strcmp(extension, ".cc") || !strcmp(extension, ".cxx");
}

bool tl_is_source_file(const char *path)
{
    return is_cxx(path) || strcmp(extension_of(path), ".c") == 0;
}

static const char *beside_command(tl_arena *arena, const char *relative)
{
    char named[PATH_MAX], self[PATH_MAX];
    if (!tl_self_path(named, sizeof named) || !realpath(named, self))
        return relative;
    return tl_arena_format(arena, "%.*s/%s", (int)(strrchr(self, '/') - self), self, relative);
}

int tl_compile(tl_arena *arena, const char *source, char *const *flags, const char *directory,
               const char **program, tally_error *err)
{
    const char *name = tl_base_name(source);
    const char *lib = beside_command(arena, TL_BIN_TO_LIB);
    *program = tl_arena_format(arena, "%s/%.*s", directory, (int)(extension_of(name) - name), name);
    /* The shell splits $CC, as make would. The user's flags come last, so they can override ours.
     */
    const char *const words[] = {"/bin/sh",
                                 "-c",
                                 is_cxx(source) ? "exec ${CXX:-c++} \"$@\" >&2"
                                                : "exec ${CC:-cc} \"$@\" >&2",
                                 "tally",
                                 "-O2",
                                 "-g",
                                 "-pthread",
                                 "-I",
                                 beside_command(arena, TL_BIN_TO_INCLUDE),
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
    TL_APPEND(arena, &argv, NULL);
    tl_child child = {.command = (char *const *)argv.items};
    if (arena->failed)
        return tl_no_memory(err);
    if (tl_child_fork(&child, err) || tl_child_run(&child, err))
        return err->code;
    if (child.exit_status)
        return tl_fail(err, EINVAL, "'%s' did not compile; libraries and other flags go after --",
                       source);
    return 0;
}
