#include "core/base/proc_linux.h"
#include "core/base/process.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int tl_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

enum { STAT_SIZE = 512 };

/* One field of the process's line in /proc, which is left in `stat`; NULL if there is none. */
static const char *read_field(pid_t pid, int field, char stat[STAT_SIZE])
{
    char path[64];
    tl_format(path, sizeof path, "/proc/%d/stat", pid);
    tl_file_read_line(path, stat, STAT_SIZE);
    return tl_proc_field(stat, field);
}

/* The state is the first thread's, which stays a zombie while any other runs. */
bool tl_process_is_alive(pid_t pid)
{
    char stat[STAT_SIZE];
    const char *threads = read_field(pid, TL_PROC_THREADS, stat);
    return threads && (*tl_proc_field(stat, TL_PROC_STATE) != 'Z' || strtol(threads, NULL, 10) > 1);
}

pid_t tl_process_parent(pid_t pid)
{
    char stat[STAT_SIZE];
    const char *parent = read_field(pid, TL_PROC_PARENT, stat);
    return parent ? (pid_t)strtol(parent, NULL, 10) : 0;
}

/* A /proc that was mounted for another namespace has other ids, which must not be signalled. */
bool tl_process_each(void (*visit)(pid_t pid, void *ctx), void *ctx)
{
    char self[16] = "";
    if (readlink("/proc/self", self, sizeof self - 1) <= 0 || strtol(self, NULL, 10) != getpid())
        return false;
    tl_directory entry = {.path = "/proc"};
    for (uint64_t pid; tl_directory_next(&entry);)
        if (tl_parse_u64(entry.name, &pid))
            visit((pid_t)pid, ctx);
    return entry.status == 0;
}

bool tl_process_adopt_orphans(bool on)
{
    return syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, (unsigned long)on) == 0;
}

/* The limit on a core's size would not do, since a core that is piped to a program ignores it. */
void tl_process_forbid_core_dump(void)
{
    syscall(SYS_prctl, PR_SET_DUMPABLE, 0UL);
}

void tl_process_end_with_parent(void)
{
    syscall(SYS_prctl, PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
}
