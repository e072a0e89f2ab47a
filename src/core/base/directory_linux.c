#include "core/base/file.h"
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What getdents64 writes, which not every libc declares. */
typedef struct {
    uint64_t inode, offset;
    unsigned short length;
    unsigned char type;
    char name[];
} directory_entry;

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
            const char *name = block + at + offsetof(directory_entry, name);
            memcpy(&length, block + at + offsetof(directory_entry, length), sizeof length);
            if (name[0] != '.')
                visit(name, ctx);
        }
    }
    int status = got < 0 ? -errno : 0;
    close(fd);
    return status;
}
