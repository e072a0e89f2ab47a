/* No standard call names the running program, but every ELF system's loader does. */
#include "core/base/self.h"

#include "core/base/file.h"
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

/* The program comes first. */
static int note_first(struct dl_phdr_info *module, TL_UNUSED size_t size, void *headers)
{
    *(const void **)headers = module->dlpi_phdr;
    return 1;
}

const char *tl_self_name(void)
{
    const void *headers = NULL;
    Dl_info program;
    dl_iterate_phdr(note_first, &headers);
    return dladdr(headers, &program) && program.dli_fname ? program.dli_fname : "";
}

bool tl_self_path(char *path, size_t size)
{
    bool found = tl_file_find_program(tl_self_name(), path, size) == 0;
    if (!found)
        path[0] = '\0';
    return found;
}

void tl_self_arguments(TL_UNUSED tl_text *arguments)
{
}

bool tl_self_is_threaded(void)
{
    return false;
}

bool tl_self_has_read_input(void)
{
    return feof(stdin);
}

bool tl_environment_is_trusted(void)
{
    return getuid() == geteuid() && getgid() == getegid();
}
