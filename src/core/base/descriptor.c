#include "core/base/descriptor.h"

#include "core/base/compiler.h"
#include "core/base/platform.h"
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#if TL_ON_LINUX
#include "core/base/perf_kernel.h"
#else
#include "core/base/thread.h"
#endif

enum {
    PAST_STANDARD_STREAMS = STDERR_FILENO + 1,
    /* Shells give 0 to 9 to scripts and use the next few themselves. Staying under 64 spares the
     * kernel from growing the process's table, which stalls a program that has threads. */
    PAST_SHELL_NUMBERS = 40,
};

#if TL_ON_LINUX

static void close_uncancelled(int fd)
{
    tl_perf_close(fd);
}

/* The request's number is reserved for perf, so any other file refuses it and is unaffected. */
static int get_event_id(int fd, uint64_t *id)
{
    return tl_perf_control(fd, PERF_EVENT_IOC_ID, id);
}

#else

static void close_uncancelled(int fd)
{
    TL_NO_CANCEL;
    close(fd);
}

static int get_event_id(TL_UNUSED int fd, uint64_t *id)
{
    *id = 0;
    return -ENOTSUP;
}

#endif

int tl_descriptor_keep_copy(tl_descriptor *kept, int hosts_fd)
{
    TL_KEEP_ERRNO;
    *kept = (tl_descriptor){0};
    int fd = fcntl(hosts_fd, F_DUPFD_CLOEXEC, PAST_SHELL_NUMBERS);
    if (fd < 0) /* The limit on descriptors may be lower than that. */
        fd = fcntl(hosts_fd, F_DUPFD_CLOEXEC, PAST_STANDARD_STREAMS);
    if (fd < 0)
        return -errno;
    struct stat file;
    if (fstat(fd, &file) < 0) {
        int status = -errno;
        close_uncancelled(fd);
        return status;
    }
    *kept = (tl_descriptor){TL_DESCRIPTOR_FILE, fd, (uint64_t)file.st_dev, file.st_ino};
    return 0;
}

int tl_descriptor_keep(tl_descriptor *kept, int fd)
{
    TL_KEEP_ERRNO;
    int status = tl_descriptor_keep_copy(kept, fd);
    close_uncancelled(fd);
    return status;
}

int tl_descriptor_keep_event(tl_descriptor *kept, int fd)
{
    TL_KEEP_ERRNO;
    *kept = (tl_descriptor){0};
    uint64_t id = 0;
    int status = get_event_id(fd, &id);
    if (status)
        close_uncancelled(fd);
    else
        *kept = (tl_descriptor){.kind = TL_DESCRIPTOR_PERF_EVENT, .number = fd, .id = id};
    return status;
}

static bool is_same_event(const tl_descriptor *kept)
{
    uint64_t id = 0;
    return get_event_id(kept->number, &id) == 0 && id == kept->id;
}

/* A host that puts the very same file on our number, with dup2, leaves close-on-exec off. */
static bool is_same_file(const tl_descriptor *kept)
{
    struct stat file;
    return fstat(kept->number, &file) == 0 && (uint64_t)file.st_dev == kept->device &&
           file.st_ino == kept->id && fcntl(kept->number, F_GETFD) == FD_CLOEXEC;
}

int tl_descriptor_get(tl_descriptor *kept)
{
    TL_KEEP_ERRNO;
    if (kept->kind == TL_DESCRIPTOR_NONE)
        return -EBADF;
    if (kept->kind == TL_DESCRIPTOR_FILE ? is_same_file(kept) : is_same_event(kept))
        return kept->number;
    kept->kind = TL_DESCRIPTOR_NONE;
    return -EBADF;
}

void tl_descriptor_close(tl_descriptor *kept)
{
    TL_KEEP_ERRNO;
    int fd = tl_descriptor_get(kept);
    kept->kind = TL_DESCRIPTOR_NONE;
    if (fd >= 0)
        close_uncancelled(fd);
}
