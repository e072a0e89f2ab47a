#include "core/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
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
