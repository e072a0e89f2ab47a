#include "core/base/file.h"
#include <dirent.h>

/* opendir calls malloc, but away from Linux only the command lists directories. */
bool tl_directory_next(tl_directory *directory)
{
    if (directory->stream || (directory->stream = opendir(directory->path)))
        for (const struct dirent *entry; errno = 0, entry = readdir(directory->stream);)
            if ((directory->name = entry->d_name)[0] != '.')
                return true;
    directory->status = -errno;
    if (directory->stream)
        closedir(directory->stream);
    return false;
}
