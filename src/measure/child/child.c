#include "measure/child/child.h"

#include "core/base/file.h"
#include "core/base/process.h"
#include "core/base/thread.h"
#include "measure/child/signals.h"
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The shell's exit statuses. */
enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127 };

/* The child reads from the first two, and writes to the others. */
enum { RELEASE, INPUT, REPORT, OUTPUT, PIPES };

/* Closes those that are open, and marks them with -1. */
static void close_all(int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
        descriptors[i] = -1;
    }
}

int tl_child_pipe(int ends[2])
{
    int first[2];
    ends[0] = ends[1] = -1;
    if (tl_pipe(first) != 0)
        return -errno;
    for (int i = 0; i < 2; i++)
        ends[i] = fcntl(first[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close_all(first, 2);
    if (ends[0] >= 0 && ends[1] >= 0)
        return 0;
    close_all(ends, 2);
    return -EMFILE;
}

static void redirect(int stream, int source, int pipe_end)
{
    source = source == TL_STREAM_PIPE ? pipe_end : source;
    int fd = source == TL_STREAM_NULL ? open("/dev/null", O_RDWR) : source;
    if (source == TL_STREAM_INHERITED || fd == stream)
        return;
    dup2(fd, stream);
    if (source == TL_STREAM_NULL)
        close(fd);
}

/* All that can be done before the child is let go is done here, where no meter sees it. */
static void prepare(const tl_child *child, const int ends[PIPES])
{
    if (child->own_group)
        setpgid(0, 0);
    if (child->role == TL_CHILD_OWNED)
        tl_process_end_with_parent();
    redirect(STDIN_FILENO, child->quiet ? TL_STREAM_NULL : child->input, ends[INPUT]);
    redirect(STDOUT_FILENO, child->quiet ? TL_STREAM_NULL : child->output, ends[OUTPUT]);
    redirect(STDERR_FILENO, child->quiet ? TL_STREAM_NULL : child->errors, -1);
    for (size_t i = 0; i < TL_COUNT(child->shared); i++)
        if (child->shared[i])
            fcntl(child->shared[i], F_SETFD, 0);
    if (child->cpus)
        tl_cpus_confine(child->cpus);
    if (child->environment)
        environ = (char **)child->environment;
}

/* Returns only on failure, with its errno. */
static int execute(const tl_child *child)
{
    if (child->directory && chdir(child->directory) != 0)
        return errno;
    if (child->translated)
        return -tl_exact_exec(child->translated, child->command, environ);
    if (child->path)
        execv(child->path, child->command);
    else
        execvp(child->command[0], child->command);
    return errno;
}

static _Noreturn void become(const tl_child *child, int release, int report)
{
    char go;
    ssize_t got;
    while ((got = read(release, &go, 1)) < 0 && errno == EINTR)
        continue;
    int code = got == 1 ? execute(child) : ECANCELED;
    bool reported = write(report, &code, sizeof code) == sizeof code;
    _exit(reported && code == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
}

/* Signals are blocked meanwhile, so that no handler runs in the child, or here before the child is
 * known to it. Returns 0 or an errno. */
static int fork_held(tl_child *child, const int ours[PIPES], const int childs[PIPES])
{
    sigset_t mask = tl_signals_block();
    pid_t pid = fork();
    int code = pid < 0 ? errno : 0;
    if (pid == 0) {
        close(ours[RELEASE]);
        prepare(child, childs);
        tl_signals_hand_down(child->role, &mask);
        become(child, childs[RELEASE], childs[REPORT]);
    }
    if (pid > 0) {
        child->pid = pid;
        tl_signals_add_child(child, &mask);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return code;
}

int tl_child_fork(tl_child *child, tally_error *err)
{
    if (child->state == TL_CHILD_HELD)
        return 0;
    tl_signals_expect_child(child->role);
    const bool wanted[PIPES] = {true, child->input == TL_STREAM_PIPE, true,
                                child->output == TL_STREAM_PIPE};
    int ours[PIPES], childs[PIPES], code = 0;
    for (int i = 0; i < PIPES; i++) {
        int ends[2] = {-1, -1};
        if (wanted[i] && !code)
            code = -tl_child_pipe(ends);
        childs[i] = ends[i >= REPORT];
        ours[i] = ends[i < REPORT];
    }
    code = code ? code : fork_held(child, ours, childs);
    close_all(childs, PIPES);
    if (code)
        close_all(ours, PIPES);
    child->release = ours[RELEASE];
    child->report = ours[REPORT];
    child->to_input = ours[INPUT];
    child->from_output = ours[OUTPUT];
    if (code)
        return tl_fail(err, code, "cannot start a process: %s; raise the limits in `ulimit -a`",
                       tl_strerror(code));
    child->state = TL_CHILD_HELD;
    child->exit_status = child->signal = 0;
    return 0;
}

static bool reap(tl_child *child, int flags)
{
    int status = 0;
    pid_t got;
    while ((got = wait4(child->pid, &status, flags, &child->usage)) < 0 && errno == EINTR)
        continue;
    if (got == 0)
        return false;
    child->state = TL_CHILD_ABSENT;
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit_status = child->signal ? TL_DIED_OF_SIGNAL + child->signal : WEXITSTATUS(status);
    if (got < 0)
        child->exit_status = TL_STATUS_UNKNOWN;
    tl_signals_remove_child(child);
    return true;
}

void tl_child_cancel(tl_child *child)
{
    close(child->release);
    close(child->report);
    reap(child, 0);
    child->exit_status = 0; /* the command never ran, so the status is not its own */
}

/* If a signal has killed the child meanwhile, the write fails, and the wait tells the rest. */
static void let_go(tl_child *child)
{
    child->state = TL_CHILD_RUNNING;
    tl_write_all(child->release, "", 1);
    close(child->release);
}

/* The report pipe closes with nothing in it when the exec succeeds. */
static int check_executed(tl_child *child, tally_error *err)
{
    int code = 0;
    while (read(child->report, &code, sizeof code) < 0 && errno == EINTR)
        continue;
    close(child->report);
    return code ? tl_cannot_run(err, code, child->command[0]) : 0;
}

/* Returns when the child has ended, and leaves it to be reaped. Orphans that we have adopted are
 * reaped at once, as init would, or whoever waits for one to disappear would wait for ever. */
static void await_end(const tl_child *child, bool adopts)
{
    int events = WEXITED | WNOWAIT | (child->role == TL_CHILD_WRAPPED ? WSTOPPED : 0);
    for (;;) {
        siginfo_t event = {0};
        if (waitid(adopts ? P_ALL : P_PID, (id_t)child->pid, &event, events) != 0) {
            if (errno != EINTR)
                return;
        } else if (event.si_pid != child->pid) {
            waitpid(event.si_pid, NULL, 0);
        } else if (event.si_code == CLD_STOPPED) {
            tl_signals_follow_stop(child->pid, event.si_status);
        } else {
            return;
        }
    }
}

int tl_child_run(tl_child *child, tally_error *err)
{
    int status = tl_child_fork(child, err);
    if (status)
        return status;
    bool adopts = child->role == TL_CHILD_OWNED && tl_process_adopt_orphans(true);
    let_go(child);
    await_end(child, adopts);
    if (child->at_end)
        child->at_end(child->ctx);
    reap(child, 0);
    if (adopts)
        tl_process_adopt_orphans(false);
    return check_executed(child, err);
}

int tl_child_start(tl_child *child, tally_error *err)
{
    int status = tl_child_fork(child, err);
    if (status)
        return status;
    let_go(child);
    status = check_executed(child, err);
    if (status) {
        reap(child, 0);
        close_all(&child->to_input, 1);
        close_all(&child->from_output, 1);
    }
    return status;
}

int tl_child_capture(tl_child *child, const tl_text *input, tl_text *output, tally_error *err)
{
    child->input = child->output = TL_STREAM_PIPE;
    int status = tl_child_start(child, err);
    if (status)
        return status;
    if (input)
        tl_write_text(child->to_input, input); /* a child that stops reading says why itself */
    close(child->to_input);
    tl_read_all(child->from_output, SIZE_MAX, output);
    close(child->from_output);
    tl_child_stop(child, 0, INT_MAX);
    return output->failed ? tl_no_memory(err) : 0;
}

bool tl_child_has_ended(tl_child *child)
{
    return child->state == TL_CHILD_ABSENT || reap(child, WNOHANG);
}

bool tl_child_stop(tl_child *child, int signal, int patience_ms)
{
    enum { SHORTEST_PAUSE_NS = 20000, LONGEST_PAUSE_NS = 10000000 };
    if (child->state == TL_CHILD_ABSENT)
        return true;
    /* Until the child is reaped, its id cannot have gone to another process. */
    pid_t receiver = child->own_group ? -child->pid : child->pid;
    if (signal)
        kill(receiver, signal);
    /* The pauses are added up, and the clock is not read, so that Ctrl-Z uses up no patience. */
    for (int64_t waited_ns = 0; !tl_child_has_ended(child);) {
        if (waited_ns >= patience_ms * INT64_C(1000000)) {
            kill(receiver, SIGKILL);
            reap(child, 0);
            return false;
        }
        long pause_ns = (long)TL_MIN(SHORTEST_PAUSE_NS + waited_ns / 8, LONGEST_PAUSE_NS);
        nanosleep(&(struct timespec){.tv_nsec = pause_ns}, NULL);
        waited_ns += pause_ns;
    }
    return true;
}
