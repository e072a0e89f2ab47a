/* xnu sends a failed write's signal to the process, where any thread may take it. Blocking it is no
 * defence, so it must never be raised. */
#include "core/base/file.h"
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool passes_size_limit(int fd, size_t length)
{
    struct rlimit limit;
    struct stat file;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
        fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    off_t at = fcntl(fd, F_GETFL) & O_APPEND ? file.st_size : lseek(fd, 0, SEEK_CUR);
    return (rlim_t)at + length > limit.rlim_cur;
}

int tl_write_all(int fd, const void *bytes, size_t length)
{
    if (length && passes_size_limit(fd, length))
        return -EFBIG;
    bool hushed = fcntl(fd, F_GETNOSIGPIPE) == 0 && fcntl(fd, F_SETNOSIGPIPE, 1) == 0;
    int status = tl_write_loudly(fd, bytes, length);
    if (hushed)
        fcntl(fd, F_SETNOSIGPIPE, 0);
    return status;
}
