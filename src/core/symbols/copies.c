#include "core/symbols/copies.h"

#include "core/base/format.h"
#include "core/base/memory.h"
#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/base/thread.h"
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The low half of a stamp stands for the file's first bytes, which hold its build id. Two builds
 * can have one size and one time, since a file's clock moves in steps of some milliseconds. */
enum { HASHED_BYTES = 1 << 14, BUFFER_SIZE = 1 << 16, CONTENT_BITS = 32 };

bool tl_code_is_packaged(const char *path)
{
    static const char *const folders[] = {"/lib/",         "/lib64/",    "/usr/lib/", "/usr/lib64/",
                                          "/bin/",         "/sbin/",     "/usr/bin/", "/usr/sbin/",
                                          "/usr/libexec/", "/nix/store/"};
    for (size_t i = 0; i < TL_COUNT(folders); i++)
        if (tl_starts_with(path, folders[i]))
            return true;
    return false;
}

static uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t stamp_of(const struct stat *file)
{
    uint64_t hash = hash_word(0, (uint64_t)file->st_size);
    hash = hash_word(hash, (uint64_t)TL_MODIFIED(*file).tv_sec);
    return (hash_word(hash, (uint64_t)TL_MODIFIED(*file).tv_nsec) | 1) << CONTENT_BITS;
}

uint64_t tl_file_stamp(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? stamp_of(&file) : 0;
}

/* `buffer` starts as zeros. */
static uint32_t hash_start(int fd, uint64_t *buffer)
{
    uint64_t hash = 0;
    if (pread(fd, buffer, HASHED_BYTES, 0) <= 0)
        return 0;
    for (size_t i = 0; i < HASHED_BYTES / sizeof *buffer; i++)
        hash = hash_word(hash, buffer[i]);
    return (uint32_t)hash | 1;
}

bool tl_code_copy_path(char *path, size_t size, const char *folder, uint64_t stamp)
{
    return tl_format(path, size, "%s/code-%llx", folder, (unsigned long long)stamp) < size - 1;
}

/* Writing past ulimit -f would raise SIGXFSZ in the host. */
static bool may_write(off_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size <= limit.rlim_cur;
}

/* A build can run thousands of programs, and the folder may be in memory. The processes share their
 * total through the length of one file, which has a byte for each buffer's worth copied. */
static bool take_room(const char *folder, off_t size, char *buffer)
{
    struct stat total;
    off_t units = size / BUFFER_SIZE + 1;
    tl_format(buffer, PATH_MAX, "%s/code-total", folder);
    int fd = open(buffer, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd < 0) /* it is another user's */
        return true;
    bool fits = fstat(fd, &total) == 0 && total.st_size <= TL_ALL_COPIES / BUFFER_SIZE - units &&
                may_write(total.st_size + units) && ftruncate(fd, total.st_size + units) == 0;
    close(fd);
    return fits;
}

/* The copy gets the original's time last, so only a whole one has the original's stamp. */
static void copy(int from, const struct stat *file, int to, void *buffer)
{
    for (off_t at = 0; at < file->st_size;) {
        ssize_t got = pread(from, buffer, (size_t)TL_MIN(BUFFER_SIZE, file->st_size - at), at);
        if (got <= 0 || write(to, buffer, (size_t)got) != got) {
            TL_UNUSED int emptied = ftruncate(to, 0); /* the journals need the room more */
            return;
        }
        at += got;
    }
    futimens(to, (struct timespec[]){TL_MODIFIED(*file), TL_MODIFIED(*file)});
}

static uint64_t keep_open_file(int fd, const char *folder, void *buffer)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return 0;
    uint64_t stamp = stamp_of(&file) | hash_start(fd, buffer);
    int to = folder && file.st_size <= TL_LARGEST_COPY && may_write(file.st_size) &&
                     tl_code_copy_path(buffer, PATH_MAX, folder, stamp)
                 ? open(buffer, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                 : -1;
    if (to >= 0) {
        if (take_room(folder, file.st_size, buffer))
            copy(fd, &file, to, buffer);
        close(to);
    }
    return stamp;
}

uint64_t tl_code_keep(const char *path, const char *folder)
{
    TL_NO_CANCEL;
    void *buffer = tl_map(BUFFER_SIZE);
    int fd = buffer ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    uint64_t stamp = fd >= 0 ? keep_open_file(fd, folder, buffer) : tl_file_stamp(path);
    if (fd >= 0)
        close(fd);
    tl_unmap(buffer, BUFFER_SIZE);
    return stamp;
}

bool tl_code_matches(const char *path, uint64_t stamp)
{
    bool was_opened = (uint32_t)stamp != 0;
    return stamp && stamp == (was_opened ? tl_code_keep(path, NULL) : tl_file_stamp(path));
}
