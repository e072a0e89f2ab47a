/* Preloaded, it fails the Nth call of one kind, given as FAIL=mmap:3, and then creates the file
 * "failed". With a + after the number, every later call fails too. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fails(const char *kind, int code)
{
    static long calls;
    const char *wish = getenv("FAIL");
    if (!wish || strncmp(wish, kind, strlen(kind)) != 0)
        return false;
    char *end;
    long nth = strtol(wish + strlen(kind) + 1, &end, 10);
    long call = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    if (call < nth || (call > nth && *end != '+'))
        return false;
    close((int)syscall(SYS_openat, AT_FDCWD, "failed", O_WRONLY | O_CREAT, 0600));
    errno = code;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
void *mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (fails("mmap", ENOMEM))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, at, size, protection, flags, fd, offset);
}

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

void *malloc(size_t size)
{
    return fails("malloc", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails("malloc", ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails("malloc", ENOMEM) ? NULL : __libc_realloc(block, size);
}

int open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    int mode = flags & O_CREAT ? va_arg(args, int) : 0;
    va_end(args);
    return fails("open", EMFILE) ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

/* As a full disk does, it takes half first. */
ssize_t write(int fd, const void *bytes, size_t size)
{
    if (fd <= STDERR_FILENO || !fails("write", ENOSPC))
        return syscall(SYS_write, fd, bytes, size);
    if (lseek(fd, 0, SEEK_CUR) >= 0)
        syscall(SYS_write, fd, bytes, size / 2);
    errno = ENOSPC;
    return -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
