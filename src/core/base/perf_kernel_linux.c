#include "core/base/perf_kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int tl_perf_open(struct perf_event_attr *attr, pid_t thread, int leader)
{
    long fd;
    do
        fd = syscall(SYS_perf_event_open, attr, thread, -1, leader, PERF_FLAG_FD_CLOEXEC);
    while (fd < 0 && errno == EINTR);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd < 0 ? -errno : (int)fd;
    /* The host has closed a standard stream, and expects its next open to take that number. */
    int moved = fcntl((int)fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    moved = moved < 0 ? -errno : moved;
    tl_perf_close((int)fd);
    return moved;
}

int tl_perf_control(int fd, unsigned long request, void *argument)
{
    return syscall(SYS_ioctl, fd, request, argument) < 0 ? -errno : 0;
}

/* Not read() and close(), where a pending pthread_cancel would act. */
long tl_perf_read(int fd, uint64_t *words, size_t count)
{
    /* ECHILD means that a new thread is half way through inheriting the group. */
    long got = -1;
    for (int tries = 0; tries < 1000 && got < 0 && (!tries || errno == ECHILD); tries++)
        got = syscall(SYS_read, fd, words, count * sizeof *words);
    return got < 0 ? -errno : got / (long)sizeof *words;
}

void tl_perf_close(int fd)
{
    syscall(SYS_close, fd);
}

const tl_perf_page *tl_perf_map(int fd)
{
    void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    return page == MAP_FAILED ? NULL : page;
}

void tl_perf_unmap(const tl_perf_page *page)
{
    munmap((void *)page, (size_t)getpagesize());
}
