#include "core/base/platform.h"
#include "runtime/stacks/journal.h"
#include <sys/stat.h>

uint64_t tl_file_stamp(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return 0;
    return tl_mix(tl_mix((uint64_t)file.st_size, (uint64_t)TL_MODIFIED(file).tv_sec),
                  (uint64_t)TL_MODIFIED(file).tv_nsec);
}
