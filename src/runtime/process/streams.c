#include "runtime/process/streams.h"

#include "core/base/descriptor.h"
#include "core/base/file.h"
#include "core/base/platform.h"
#include "runtime/process/lifetime.h"
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 2000, PAUSE_MS = 50 };

static tl_descriptor kept_stderr;
static _Atomic bool has_kept_stderr; /* set once `kept_stderr` is whole */
static bool started_without_stderr;
static _Atomic int hurries;

/* After stderr is closed, its number goes to the next file that the host opens. */
static bool is_stderr_open(void)
{
#if TL_ON_LINUX && defined(__GLIBC__)
    if (fileno_unlocked(stderr) < 0) /* glibc answers after fclose, and takes no lock */
        return false;
#endif
    int flags = fcntl(STDERR_FILENO, F_GETFD);
    bool is_open = flags >= 0 ? !(flags & FD_CLOEXEC) : errno != EBADF; /* a filter may refuse */
    return !started_without_stderr && is_open;
}

int tl_stderr_get(void)
{
    if (is_stderr_open())
        return STDERR_FILENO;
    int copy = has_kept_stderr ? tl_descriptor_get(&kept_stderr) : -1;
    return TL_MAX(copy, -1);
}

static void copy_stderr(void)
{
    if (!has_kept_stderr && is_stderr_open())
        has_kept_stderr = tl_descriptor_keep_copy(&kept_stderr, STDERR_FILENO) == 0;
}

static bool has_waiting_reader(void)
{
    struct stat about;
    return fstat(STDERR_FILENO, &about) == 0 &&
           (S_ISFIFO(about.st_mode) || S_ISSOCK(about.st_mode));
}

void tl_stderr_keep(void)
{
    if (!has_waiting_reader())
        copy_stderr();
}

void tl_stderr_drop(void)
{
    if (atomic_exchange(&has_kept_stderr, false))
        tl_descriptor_close(&kept_stderr);
}

#if TL_ON_LINUX && defined(__GLIBC__)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *in_library);

static void as_exit_begins(TL_UNUSED void *unused)
{
    TL_KEEP_ERRNO;
    if (tl_process_has_begun())
        copy_stderr();
}

/* exit runs the calling thread's destructors first, whenever its other handlers were registered. */
static void copy_as_exit_begins(void)
{
    __cxa_thread_atexit_impl(as_exit_begins, NULL, &kept_stderr);
}
#else
static void copy_as_exit_begins(void)
{
}
#endif

void tl_stderr_load(bool is_needed)
{
    started_without_stderr = fcntl(STDERR_FILENO, F_GETFD) < 0;
    /* A thread's destructor would keep a plug-in loaded. */
    if (is_needed && has_waiting_reader() && !tl_copy_can_be_unloaded())
        copy_as_exit_begins();
}

/* Reports are written with signals blocked, so one of these may be waiting for us to finish. */
static bool is_in_a_hurry(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM};
    sigset_t pending;
    sigemptyset(&pending);
    sigpending(&pending);
    for (size_t i = 0; i < TL_COUNT(endings); i++)
        if (sigismember(&pending, endings[i]))
            return true;
    return hurries > 0;
}

static bool gives_up(int waited_ms)
{
    return waited_ms >= PATIENCE_MS && is_in_a_hurry();
}

/* A pipe that has room takes PIPE_BUF bytes without blocking. */
static int write_as_read(int fd, const tl_text *text)
{
    int status = text->failed ? -ENOMEM : 0;
    for (size_t at = 0; !status && at < text->length; at += PIPE_BUF) {
        struct pollfd wish = {.fd = fd, .events = POLLOUT};
        for (int waited = 0; poll(&wish, 1, PAUSE_MS) == 0;
             waited = TL_MIN(waited, PATIENCE_MS) + PAUSE_MS)
            if (gives_up(waited))
                return -EAGAIN;
        status = tl_write_all(fd, text->bytes + at, TL_MIN(text->length - at, PIPE_BUF));
    }
    return status;
}

int tl_stderr_write(const tl_text *text)
{
    int fd = tl_stderr_get();
    tl_streams_hurry(true);
    int status = fd < 0 ? -EBADF : write_as_read(fd, text);
    tl_streams_hurry(false);
    return status;
}

bool tl_is_stream(const char *path)
{
    struct stat about;
    return tl_descriptor_named(path) >= 0 ||
           (stat(path, &about) == 0 && (S_ISFIFO(about.st_mode) || S_ISCHR(about.st_mode)));
}

/* Opening a named pipe that has no reader would block. */
static int open_when_read(const char *path)
{
    for (int waited = 0;; waited = TL_MIN(waited, PATIENCE_MS) + PAUSE_MS) {
        int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (fd >= 0)
            return fd;
        int code = errno;
        struct stat about;
        if (code != ENXIO || stat(path, &about) != 0 || !S_ISFIFO(about.st_mode) ||
            gives_up(waited))
            return -code;
        poll(NULL, 0, PAUSE_MS);
    }
}

int tl_stream_write(const char *path, const tl_text *text)
{
    int fd = tl_descriptor_named(path);
    if (fd == STDERR_FILENO && (fd = tl_stderr_get()) < 0)
        return -EBADF;
    if (fd >= 0)
        return write_as_read(fd, text);
    if ((fd = open_when_read(path)) < 0)
        return fd;
    int status = write_as_read(fd, text);
    close(fd);
    return status;
}

void tl_streams_hurry(bool begin)
{
    hurries += begin ? 1 : -1;
}

void tl_streams_in_child(void)
{
    hurries = 0;
    tl_stderr_drop();
}
