#include "core/base/file.h"

#include "core/base/format.h"
#include "core/base/sandbox.h"
#include "core/base/strings.h"
#include "core/base/thread.h"
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ssize_t read_some(int fd, void *out, size_t size)
{
    ssize_t got;
    while ((got = read(fd, out, size)) < 0 && errno == EINTR)
        continue;
    return got < 0 ? -errno : got;
}

static int open_to_read(const char *path)
{
    if (tl_sandbox_is_new())
        return -EPERM;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int tl_file_read_line(const char *path, char *out, size_t size)
{
    TL_NO_CANCEL;
    out[0] = '\0';
    int fd = open_to_read(path);
    if (fd < 0)
        return fd;
    ssize_t got = read_some(fd, out, size - 1);
    close(fd);
    if (got < 0)
        return (int)got;
    out[got - (got && out[got - 1] == '\n')] = '\0';
    return 0;
}

int tl_read_all(int fd, size_t limit, tl_text *text)
{
    char block[8192];
    while (!text->failed) {
        ssize_t got = read_some(fd, block, sizeof block);
        if (got <= 0)
            return (int)got;
        tl_text_add(text, block, (size_t)got);
        if (text->length > limit)
            return -EFBIG;
    }
    return -ENOMEM;
}

int tl_file_read(const char *path, size_t limit, tl_text *text)
{
    TL_NO_CANCEL;
    int fd = open_to_read(path);
    if (fd < 0)
        return fd;
    struct stat about;
    bool large = fstat(fd, &about) == 0 && S_ISREG(about.st_mode) && (size_t)about.st_size > limit;
    int status = large ? -EFBIG : tl_read_all(fd, limit, text);
    close(fd);
    return status;
}

bool tl_file_is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

int tl_file_find_program(const char *name, char *path, size_t size)
{
    if (strchr(name, '/'))
        return tl_format(path, size, "%s", name) < size ? 0 : -ENAMETOOLONG;
    int status = -ENOENT;
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin"; *name; folder++) {
        int length = (int)strcspn(folder, ":");
        bool fits =
            tl_format(path, size, "%.*s%s%s", length, folder, length ? "/" : "", name) < size;
        if (fits && tl_file_is_program(path))
            return 0;
        if (fits && access(path, F_OK) == 0)
            status = -EACCES;
        if (!*(folder += length))
            break;
    }
    return status;
}

int tl_write_loudly(int fd, const void *bytes, size_t length)
{
    for (const char *rest = bytes; length;) {
        ssize_t done = write(fd, rest, length);
        if (done < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (done < 0 && errno != EINTR)
            return -errno;
        if (done > 0) {
            rest += done;
            length -= (size_t)done;
        }
    }
    return 0;
}

int tl_write_text(int fd, const tl_text *text)
{
    return text->failed ? -ENOMEM : tl_write_all(fd, text->bytes, text->length);
}

int tl_descriptor_named(const char *path)
{
    uint64_t fd;
    const char *number = tl_past_prefix(path, "/dev/fd/");
    if (number && tl_parse_u64(number, &fd) && fd <= INT_MAX)
        return (int)fd;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "-") == 0 ? STDOUT_FILENO : -1;
}

int tl_descriptor_beside(const char *path)
{
    return path && tl_descriptor_named(path) == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO;
}

/* The file that `path` stands for, after any links in its last part. */
static int follow_links(const char *path, char target[PATH_MAX])
{
    if (tl_format(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return -ENAMETOOLONG;
    /* The kernel refuses links that another user planted in a shared directory. */
    if (access(path, F_OK) != 0 && errno != ENOENT)
        return -errno;
    char link[PATH_MAX];
    for (int depth = 0; depth < 40; depth++) {
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return 0;
        link[length] = '\0';
        char *slash = link[0] == '/' ? NULL : strrchr(target, '/');
        size_t kept = slash ? (size_t)(slash + 1 - target) : 0;
        if (tl_format(target + kept, PATH_MAX - kept, "%s", link) >= PATH_MAX - kept)
            return -ENAMETOOLONG;
    }
    return -ELOOP;
}

/* O_EXCL follows no link, so a name planted beforehand is only skipped. */
static int create_beside(const char *target, unsigned mode, char scratch[PATH_MAX])
{
    const char *slash = strrchr(target, '/');
    int directory = slash ? (int)(slash + 1 - target) : 0;
    for (unsigned attempt = 0; attempt < 1000; attempt++) {
        if (tl_format(scratch, PATH_MAX, "%.*s.tally-%d-%u.tmp", directory, target, (int)getpid(),
                      attempt) >= PATH_MAX)
            return -ENAMETOOLONG;
        int fd = open(scratch, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0 || errno != EEXIST)
            return fd >= 0 ? fd : -errno;
    }
    return -EEXIST;
}

static int write_and_close(int fd, const tl_text *text)
{
    int status = tl_write_text(fd, text);
    return close(fd) != 0 && !status ? -errno : status;
}

/* With no text, this goes as far as it can without changing the file. */
static int save(const char *path, const tl_text *text, unsigned mode)
{
    if (tl_descriptor_named(path) >= 0)
        return text ? tl_write_text(tl_descriptor_named(path), text) : 0;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!*path || (exists && S_ISDIR(old.st_mode)))
        return *path ? -EISDIR : -ENOENT;
    if (exists && access(path, W_OK) != 0)
        return -errno;
    if (exists && !S_ISREG(old.st_mode)) { /* renaming over a device would destroy it */
        if (!text)
            return 0;
        int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        return fd < 0 ? -errno : write_and_close(fd, text);
    }
    char target[PATH_MAX], scratch[PATH_MAX];
    int status = follow_links(path, target);
    int fd = status ? status : create_beside(target, exists ? old.st_mode & mode : mode, scratch);
    if (fd < 0)
        return fd;
    status = write_and_close(fd, text ? text : &(tl_text){0});
    if (text && !status && rename(scratch, target) != 0)
        status = -errno;
    if (!text || status)
        unlink(scratch);
    return status;
}

int tl_file_save(const char *path, const tl_text *text, unsigned mode, tally_error *err)
{
    int code = -save(path, text, mode);
    if (!code)
        return 0;
    const char *fix = code == ENOENT                     ? "create its directory first"
                      : code == ENOSPC || code == EDQUOT ? "free some space"
                                                         : "choose another path";
    return tl_fail(err, code, "cannot write '%s': %s; %s", path, tl_strerror(code), fix);
}

int tl_file_check_writable(const char *path, tally_error *err)
{
    return tl_file_save(path, NULL, 0600, err);
}

void tl_complain(const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    tl_vformat(message, sizeof message, format, args);
    va_end(args);
    tl_text line = {0};
    tl_text_put(&line, "tally: ");
    tl_text_visible(&line, message);
    tl_text_put(&line, "\n");
    static const char fallback[] = "tally: out of memory\n";
    if (tl_write_text(STDERR_FILENO, &line) == -ENOMEM)
        tl_write_all(STDERR_FILENO, fallback, sizeof fallback - 1);
    tl_text_free(&line);
}
