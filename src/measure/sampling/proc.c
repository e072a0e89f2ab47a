#include "measure/sampling/proc.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/proc_linux.h"
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* Returns 0 or a negative errno. The text is empty on failure. */
static int read_of_thread(pid_t pid, pid_t tid, const char *file, char *text, size_t size)
{
    char path[64];
    tl_format(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, file);
    return tl_file_read_line(path, text, size);
}

/* The first or last number on a line of a `status` file, or `otherwise`. */
static long number_after(const char *status, const char *key, bool last, long otherwise)
{
    const char *at = strstr(status, key);
    if (!at)
        return otherwise;
    char *end;
    long number = strtol(at + strlen(key), &end, 10);
    while (last && *end == '\t')
        number = strtol(end + 1, &end, 10);
    return number;
}

tl_process_identity tl_proc_identity(pid_t pid)
{
    char text[4096];
    read_of_thread(pid, pid, "status", text, sizeof text);
    tl_process_identity who = {.pid = (pid_t)number_after(text, "\nTgid:", false, 0),
                               .own_pid = (pid_t)number_after(text, "\nNStgid:", true, pid),
                               .user = (uid_t)number_after(text, "\nUid:", true, geteuid())};
    read_of_thread(pid, pid, "stat", text, sizeof text);
    const char *ticks = tl_proc_field(text, TL_PROC_START);
    uint64_t boot = (tl_clock_ns(CLOCK_REALTIME) - tl_clock_ns(CLOCK_BOOTTIME)) / 1000000000;
    if (ticks)
        who.born = (time_t)boot + strtol(ticks, NULL, 10) / sysconf(_SC_CLK_TCK);
    return who;
}

void tl_proc_name(pid_t pid, pid_t tid, char name[TL_THREAD_NAME_SIZE])
{
    read_of_thread(pid, tid, "comm", name, TL_THREAD_NAME_SIZE);
    name[strcspn(name, "\n")] = '\0';
}

bool tl_proc_times(pid_t pid, pid_t tid, tl_thread_times *times)
{
    char text[96], *at;
    read_of_thread(pid, tid, "schedstat", text, sizeof text);
    times->running = strtoull(text, &at, 10);
    times->runnable = strtoull(at, &at, 10);
    return strtoull(at, NULL, 10) > 0; /* how often it has run */
}

bool tl_proc_has_ended(pid_t pid, pid_t tid)
{
    enum { FLAGS_FIELD = 9, IS_EXITING = 4 };
    char text[512];
    int status = read_of_thread(pid, tid, "stat", text, sizeof text);
    const char *flags = tl_proc_field(text, FLAGS_FIELD);
    return flags ? strtoul(flags, NULL, 10) & IS_EXITING : status == -ENOENT || status == -ESRCH;
}

/* "running", or "-1 SP PC", or the call's number, its six arguments, SP and PC. */
int tl_proc_blocked(pid_t pid, pid_t tid, tl_blocked_thread *blocked)
{
    enum { ARGUMENTS = 6 };
    char text[256], *at;
    int status = read_of_thread(pid, tid, "syscall", text, sizeof text);
    if (status)
        return status == -EACCES || status == -EPERM ? -EPERM : -EAGAIN;
    *blocked = (tl_blocked_thread){.call = strtol(text, &at, 10), .registers.interrupted = true};
    for (int i = 0; blocked->call >= 0 && i < ARGUMENTS; i++) {
        uint64_t argument = strtoull(at, &at, 16);
        blocked->first_argument = i ? blocked->first_argument : argument;
    }
    blocked->registers.sp = strtoull(at, &at, 16);
    blocked->registers.pc = strtoull(at, &at, 16);
    return blocked->registers.pc ? 0 : -EAGAIN;
}

size_t tl_proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    struct iovec ours = {bytes, size}, theirs = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}
