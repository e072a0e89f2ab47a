#include "core/base/file.h"
#include <dirent.h>

/* opendir calls malloc, but away from Linux only the command lists directories. */
int tl_directory_each(const char *path, void (*visit)(const char *name, void *ctx), void *ctx)
{
    DIR *directory = opendir(path);
    if (!directory)
        return -errno;
    for (const struct dirent *entry; errno = 0, entry = readdir(directory);)
        if (entry->d_name[0] != '.')
            visit(entry->d_name, ctx);
    int status = -errno;
    closedir(directory);
    return status;
}
