#include "core/base/process.h"

#include "core/base/compiler.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

int tl_pipe(int ends[2])
{
    if (pipe(ends) != 0)
        return -1;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return 0;
}

/* Only our own child can be seen to have ended before it is waited for. */
bool tl_process_is_alive(pid_t pid)
{
    if (pid <= 0)
        return false;
    siginfo_t ending = {0};
    if (waitid(P_PID, (id_t)pid, &ending, WEXITED | WNOHANG | WNOWAIT) == 0)
        return ending.si_pid != pid;
    return kill(pid, 0) == 0 || errno == EPERM;
}

/* A worker still ends when it next waits for a request, and finds its pipe closed. */
void tl_process_end_with_parent(void)
{
}

void tl_process_forbid_core_dump(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

bool tl_process_adopt_orphans(TL_UNUSED bool on)
{
    return false;
}

bool tl_process_each(TL_UNUSED void (*visit)(pid_t pid, void *ctx), TL_UNUSED void *ctx)
{
    return false;
}

pid_t tl_process_parent(TL_UNUSED pid_t pid)
{
    return 0;
}
