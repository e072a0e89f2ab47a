#include "measure/child/child.h"

#include "core/base/process.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
static volatile pid_t receiver;

/* xnu does not mark a terminal's signals, so there any that its keys could have sent count. */
static bool is_from_terminal(const siginfo_t *info)
{
#ifdef SI_KERNEL
    return info->si_code == SI_KERNEL;
#else
    return (info->si_signo == SIGINT || info->si_signo == SIGQUIT) &&
           (tcgetpgrp(STDIN_FILENO) == getpgrp() || tcgetpgrp(STDERR_FILENO) == getpgrp());
#endif
}

/* The terminal sends its signals to the child itself. */
static void pass_on(int number, siginfo_t *info, TL_UNUSED void *context)
{
    TL_KEEP_ERRNO;
    if (!is_from_terminal(info) && info->si_pid != receiver && receiver)
        kill(receiver, number);
}

static void execute(const tl_child *child, int gate, int report)
{
    char go;
    if (read(gate, &go, 1) != 1)
        _exit(0);
    int nothing = child->quiet ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    if (child->environment)
        environ = (char **)child->environment;
    if (child->translated)
        tl_exact_exec(child->translated, child->command, environ);
    execvp(child->command[0], child->command);
    int code = errno;
    _exit(write(report, &code, sizeof code) == sizeof code && code == ENOENT ? 127 : 126);
}

int tl_child_fork(tl_child *child, tally_error *err)
{
    int gate[2], report[2];
    if (tl_pipe(gate) != 0 || tl_pipe(report) != 0 || (child->pid = fork()) < 0) {
        int code = errno;
        return tl_fail(err, code, "cannot start a process: %s; raise the limits in `ulimit -a`",
                       tl_strerror(code));
    }
    if (child->pid == 0) {
        close(gate[1]);
        execute(child, gate[0], report[1]);
    }
    signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, the status would be thrown away */
    close(gate[0]);
    close(report[1]);
    child->gate = gate[1];
    child->report = report[0];
    return 0;
}

static void await_end(tl_child *child)
{
    int status = 0;
    close(child->gate);
    if (child->at_end) {
        siginfo_t ending;
        while (waitid(P_PID, (id_t)child->pid, &ending, WEXITED | WNOWAIT) < 0 && errno == EINTR)
            continue;
        child->at_end(child->ctx);
    }
    while (wait4(child->pid, &status, 0, &child->usage) < 0 && errno == EINTR)
        continue;
    child->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int tl_child_run(tl_child *child, tally_error *err)
{
    struct sigaction forward = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction before[TL_COUNT(passed_on)];
    receiver = child->pid;
    for (size_t i = 0; i < TL_COUNT(passed_on); i++)
        sigaction(passed_on[i], &forward, &before[i]);
    int code = write(child->gate, "", 1) == 1 ? 0 : errno;
    await_end(child);
    receiver = 0;
    for (size_t i = 0; i < TL_COUNT(passed_on); i++)
        sigaction(passed_on[i], &before[i], NULL);
    fcntl(child->report, F_SETFL, O_NONBLOCK);
    bool failed = read(child->report, &code, sizeof code) == sizeof code || code;
    close(child->report);
    if (!failed)
        return 0;
    return tl_cannot_run(err, code, child->command[0]);
}

void tl_child_cancel(tl_child *child)
{
    await_end(child);
    close(child->report);
}
