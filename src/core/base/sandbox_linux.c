#include "core/base/sandbox.h"

#include "core/base/compiler.h"
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_LOOKED_AT, UNFILTERED, FILTERED, FILTERED_WITH_NO_NEW_PRIVS };

static _Atomic int at_load;

/* A filter that refuses the question has answered it. */
static int confinement(void)
{
    if (syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) == 0)
        return UNFILTERED;
    return syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) == 1 ? FILTERED_WITH_NO_NEW_PRIVS
                                                                        : FILTERED;
}

bool tl_sandbox_is_new(void)
{
    TL_KEEP_ERRNO;
    int now = confinement();
    if (at_load == NOT_LOOKED_AT)
        at_load = now;
    return now > at_load;
}

__attribute__((constructor(101))) static void look_at_load(void)
{
    tl_sandbox_is_new();
}

static bool reached_kernel(long result)
{
    return result < 0 && errno == ENOENT;
}

/* An empty path makes each call fail harmlessly, once the filter has let it through. */
TL_NOINLINE static bool try_file_calls(void)
{
    struct stat about;
    char link[1];
    return reached_kernel(open("", O_RDONLY | O_CLOEXEC)) &&
           reached_kernel(open("", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) &&
           reached_kernel(stat("", &about)) && reached_kernel(access("", F_OK)) &&
           reached_kernel(readlink("", link, sizeof link)) && reached_kernel(rename("", "")) &&
           reached_kernel(unlink(""));
}

static bool try_perf(void)
{
    return syscall(SYS_perf_event_open, NULL, 0L, -1L, -1L, 0L) < 0;
}

/* With SIGSYS blocked, a filter that traps kills too, and runs no handler of the host's. */
TL_NOINLINE static void try_and_exit(bool (*calls)(void))
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    syscall(SYS_prctl, PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
    syscall(SYS_exit_group, !calls());
    __builtin_trap();
}

static bool child_survives(bool (*calls)(void))
{
    TL_KEEP_ERRNO;
    /* Unlike fork's, this child runs no handlers, sends no SIGCHLD, and is not seen by wait. */
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0)
        try_and_exit(calls);
    int status = -1;
    while (child > 0 && syscall(SYS_wait4, child, &status, __WALL, NULL) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

bool tl_sandbox_allows_files(void)
{
    return !tl_sandbox_is_new() || child_survives(try_file_calls);
}

bool tl_sandbox_allows_perf(void)
{
    static _Atomic bool is_tried, is_allowed;
    if (tl_sandbox_is_new())
        return false;
    if (!is_tried) {
        is_allowed = at_load != FILTERED_WITH_NO_NEW_PRIVS || child_survives(try_perf);
        is_tried = true;
    }
    return is_allowed;
}
