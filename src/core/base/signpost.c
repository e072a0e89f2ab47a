#include "core/base/signpost.h"

#include "core/base/format.h"
#include "core/base/platform.h"
#include "core/base/sandbox.h"
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void tl_signpost_put(const char *path, const char *kind, pid_t subject)
{
    char name[PATH_MAX];
    struct stat file;
    if (!TL_ON_LINUX || tl_sandbox_is_new() || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) ||
        tl_format(name, sizeof name, "%s%s%d", path, kind, subject) >= sizeof name)
        return;
    int fd = open(name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    unlink(name);
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    close(fd);
#ifdef MADV_DONTFORK
    if (page != MAP_FAILED)
        madvise(page, 1, MADV_DONTFORK);
#else
    (void)page;
#endif
}
