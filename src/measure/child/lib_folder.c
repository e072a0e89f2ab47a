#include "measure/child/lib_folder.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/self.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* <tally/bench.h> defines this in a benchmark program, and only a static link lets us see it. */
#ifdef __ELF__
extern const char tally_bench_header_[] __attribute__((weak, visibility("hidden")));
#else
static const char *const tally_bench_header_ = NULL;
#endif

static bool holds(const char *candidate, const char *file, char folder[PATH_MAX])
{
    char path[PATH_MAX];
    return tl_format(path, sizeof path, "%s/%s", candidate, file) < sizeof path &&
           access(path, F_OK) == 0 && realpath(candidate, folder);
}

/* Tries the folder that `route` leads to, from the one that the file `landmark` is really in. */
static bool holds_near(const char *landmark, const char *route, const char *file,
                       char folder[PATH_MAX])
{
    char real[PATH_MAX], candidate[PATH_MAX];
    if (!landmark || !strchr(landmark, '/') || !realpath(landmark, real))
        return false;
    *strrchr(real, '/') = '\0';
    return tl_format(candidate, sizeof candidate, "%s/%s", real, route) < sizeof candidate &&
           holds(candidate, file, folder);
}

/* A build tree has bin and lib side by side, whatever the installed folders are to be called. */
static bool holds_near_command(const char *command, const char *file, char folder[PATH_MAX])
{
    static const char *const routes[] = {TL_BIN_TO_LIB, "../lib"};
    for (size_t i = 0; i < TL_COUNT(routes); i++)
        if (holds_near(command, routes[i], file, folder))
            return true;
    return false;
}

bool tl_lib_folder_find(const char *file, char folder[PATH_MAX])
{
    static const char installed[] = TL_INSTALLED_LIB;
    char program[PATH_MAX];
    Dl_info module;
    if (dladdr(installed, &module) && holds_near(module.dli_fname, ".", file, folder))
        return true;
    if (tl_self_path(program, sizeof program) && holds_near_command(program, file, folder))
        return true;
    /* A relative path was from the compiler's directory, and would now lead somewhere else. */
    const char *header = tally_bench_header_;
    if (header && header[0] == '/' && holds_near(header, "../" TL_INCLUDE_TO_LIB, file, folder))
        return true;
    return holds(installed, file, folder) ||
           (tl_file_find_program("tally", program, sizeof program) == 0 &&
            holds_near_command(program, file, folder));
}
