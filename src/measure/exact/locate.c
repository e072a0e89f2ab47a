#include "measure/exact/locate.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/variables.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool resolve(const char *candidate, char *path)
{
    return tl_file_is_program(candidate) && realpath(candidate, path);
}

/* dladdr would do, but a static program has none. */
static int match_own_module(struct dl_phdr_info *module, TL_UNUSED size_t size, void *name)
{
    uintptr_t here = (uintptr_t)tl_locate_translator - module->dlpi_addr;
    for (const ElfW(Phdr) *s = module->dlpi_phdr; s < module->dlpi_phdr + module->dlpi_phnum; s++) {
        if (s->p_type == PT_LOAD && here - s->p_vaddr < s->p_memsz) {
            *(const char **)name = module->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static bool search_near(const char *module, char *path)
{
    /* From a library, from the installed command, and from the command in a build tree. */
    static const char *const folders[] = {"tally", TL_BIN_TO_LIB "/tally", "../lib/tally"};
    char home[TL_EXACT_PATH_SIZE], candidate[TL_EXACT_PATH_SIZE];
    if (!realpath(module, home))
        return false;
    int length = (int)(strrchr(home, '/') - home);
    for (size_t i = 0; i < TL_COUNT(folders); i++) {
        tl_format(candidate, sizeof candidate, "%.*s/%s/translator", length, home, folders[i]);
        if (resolve(candidate, path))
            return true;
    }
    return false;
}

int tl_locate_translator(char *path, char why[TL_EXACT_WHY_SIZE])
{
    const char *chosen = tl_variable_get(TL_TALLY_TRANSLATOR), *module = NULL;
    if (chosen) {
        if (resolve(chosen, path))
            return 0;
        tl_format(why, TL_EXACT_WHY_SIZE, "TALLY_TRANSLATOR names no executable file: %s", chosen);
        return -ENOTSUP;
    }
    dl_iterate_phdr(match_own_module, &module);
    if (search_near(module && *module ? module : "/proc/self/exe", path) ||
        resolve(TL_INSTALLED_LIB "/tally/translator", path))
        return 0;
    tl_format(why, TL_EXACT_WHY_SIZE,
              "the counting translator was not found; set TALLY_TRANSLATOR to the path of "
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
