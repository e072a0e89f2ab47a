#include "core/base/file.h"
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* opendir would call malloc. */
int tl_directory_each(const char *path, void (*visit)(const char *name, void *ctx), void *ctx)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    char block[4096];
    long got;
    while ((got = syscall(SYS_getdents64, fd, block, sizeof block)) > 0) {
        unsigned short length;
        for (long at = 0; at < got; at += length) {
            const char *name = block + at + offsetof(struct dirent64, d_name);
            memcpy(&length, block + at + offsetof(struct dirent64, d_reclen), sizeof length);
            if (name[0] != '.')
                visit(name, ctx);
        }
    }
    int status = got < 0 ? -errno : 0;
    close(fd);
    return status;
}
