#include "measure/exact/locate.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/variables.h"
#include "measure/child/lib_folder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRANSLATOR "tally/translator"

static bool resolve(const char *candidate, char *path)
{
    return tl_file_is_program(candidate) && realpath(candidate, path);
}

int tl_locate_translator(char *path, char why[TL_EXACT_WHY_SIZE])
{
    const char *chosen = tl_variable_get(TL_TALLY_TRANSLATOR);
    if (chosen) {
        if (resolve(chosen, path))
            return 0;
        tl_format(why, TL_EXACT_WHY_SIZE, "TALLY_TRANSLATOR names no executable file: %s", chosen);
        return -ENOTSUP;
    }
    char folder[PATH_MAX], found[PATH_MAX];
    if (tl_lib_folder_find(TRANSLATOR, folder) &&
        tl_format(found, sizeof found, "%s/" TRANSLATOR, folder) < sizeof found &&
        resolve(found, path))
        return 0;
    tl_format(why, TL_EXACT_WHY_SIZE,
              "the counting translator was not found; put tally on PATH, or set "
              "TALLY_TRANSLATOR to the path of "
              "lib/tally/translator");
    return -ENOTSUP;
}

int tl_locate_program(const char *name, char *path)
{
    /* Once the translator runs, this would name the translator. */
    if (strcmp(name, "/proc/self/exe") == 0)
        return realpath(name, path) ? 0 : -errno;
    return tl_file_find_program(name, path, TL_EXACT_PATH_SIZE);
}
