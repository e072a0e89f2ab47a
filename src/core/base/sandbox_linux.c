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
    if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == 0)
        return UNFILTERED;
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ? FILTERED_WITH_NO_NEW_PRIVS : FILTERED;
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

/* An empty path makes each call fail harmlessly, once the filter has let it through. With SIGSYS
 * blocked, a filter that traps kills too, and runs no handler of the host's. */
TL_NOINLINE static void try_file_calls(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    struct stat about;
    char link[1];
    long failures = open("", O_RDONLY | O_CLOEXEC);
    failures += open("", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    failures += stat("", &about) + access("", F_OK) + readlink("", link, sizeof link);
    failures += rename("", "") + unlink("");
    syscall(SYS_exit_group, failures < 0 ? 0 : 1);
}

bool tl_sandbox_allows_files(void)
{
    if (!tl_sandbox_is_new())
        return true;
    TL_KEEP_ERRNO;
    /* Unlike fork's, this child runs no handlers, sends no SIGCHLD, and is not seen by wait. */
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0)
        try_file_calls();
    int status = -1;
    while (child > 0 && syscall(SYS_wait4, child, &status, __WALL, NULL) < 0 && errno == EINTR)
        continue;
    return status == 0;
}
