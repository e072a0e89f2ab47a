#include "core/base/file.h"
#include "core/base/thread.h"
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
bool tl_directory_next(tl_directory *directory)
{
    TL_NO_CANCEL;
    if (!directory->name &&
        (directory->fd = open(directory->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        directory->status = -errno;
        return false;
    }
    do {
        if (directory->at == directory->filled) {
            directory->at = 0;
            directory->filled =
                syscall(SYS_getdents64, directory->fd, directory->block, sizeof directory->block);
        }
        if (directory->filled <= 0) {
            directory->status = directory->filled < 0 ? -errno : 0;
            close(directory->fd);
            return false;
        }
        unsigned short length;
        memcpy(&length, directory->block + directory->at + offsetof(directory_entry, length),
               sizeof length);
        directory->name = directory->block + directory->at + offsetof(directory_entry, name);
        directory->at += length;
    } while (directory->name[0] == '.');
    return true;
}
