#include "measure/suite/process.h"

#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/process.h"
#include "core/base/self.h"
#include "core/base/variables.h"
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A worker's own children can hold its pipe open, so its death is also checked for this often. */
enum { CHECK_MS = 100, EXIT_PATIENCE_MS = 1000, CANNOT_EXECUTE = 127 };

const char *tl_target_path(const tl_target *target, tl_arena *arena)
{
    if (target->path)
        return target->path;
    /* By its name, so that it shows as itself in ps; by the link, if it has since been rebuilt. */
    char path[PATH_MAX];
    bool named = tl_self_path(path, sizeof path) && access(path, X_OK) == 0;
    return named || !TL_ON_LINUX ? tl_arena_copy(arena, path) : "/proc/self/exe";
}

static char *const *make_environment(tl_arena *arena, const int ends[2], const char *preload)
{
    tl_strings all = {0};
    const char *others = preload ? getenv("LD_PRELOAD") : NULL;
    TL_APPEND(
        arena, &all,
        tl_arena_format(arena, "%s=%d,%d", tl_variable_name(TL_TALLY_WORKER), ends[0], ends[1]));
    if (preload)
        TL_APPEND(arena, &all,
                  tl_arena_format(arena, "LD_PRELOAD=%s %s", preload, others ? others : ""));
    for (char **entry = environ; entry && *entry; entry++)
        if (!others || strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            TL_APPEND(arena, &all, *entry);
    TL_APPEND(arena, &all, NULL);
    return (char *const *)all.items;
}

/* The parent may have threads, so this keeps to async-signal-safe calls. */
static void become_worker(const tl_target *target, const tl_start *how, const char *path,
                          const int ends[2], char *const *environment)
{
    tl_process_end_with_parent();
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (nothing > STDERR_FILENO)
        close(nothing);
    fcntl(ends[0], F_SETFD, 0);
    fcntl(ends[1], F_SETFD, 0);
    if (target->cpus)
        tl_cpus_confine(target->cpus);
    if (target->directory && chdir(target->directory) != 0)
        _exit(CANNOT_EXECUTE);
    if (how->translated)
        tl_exact_exec(how->translated, target->argv, environment);
    else
        execve(path, target->argv, environment);
    _exit(CANNOT_EXECUTE);
}

/* A pipe that is clear of 0, 1 and 2, even where the host has closed those. */
static int open_pipe(int *read_end, int *write_end)
{
    int ends[2];
    if (tl_pipe(ends) != 0)
        return -errno;
    *read_end = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    *write_end = fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(ends[0]);
    close(ends[1]);
    return *read_end < 0 || *write_end < 0 ? -EMFILE : 0;
}

static int spawn(tl_process *process, const tl_start *how, tl_arena *arena)
{
    int ends[2] = {-1, -1};
    int status = open_pipe(&ends[0], &process->channel.out);
    status = status ? status : open_pipe(&process->channel.in, &ends[1]);
    const char *path = tl_target_path(process->target, arena);
    char *const *environment = make_environment(arena, ends, how->preload);
    status = !status && arena->failed ? -ENOMEM : status;
    if (!status) {
        pid_t pid = fork();
        if (pid == 0)
            become_worker(process->target, how, path, ends, environment);
        status = pid < 0 ? -errno : 0;
        process->pid = TL_MAX(pid, 0);
    }
    for (int i = 0; i < 2; i++)
        if (ends[i] >= 0)
            close(ends[i]);
    return status;
}

/* `*status` is -1 if the host reaps its children itself. */
static bool has_ended(tl_process *process, int flags, int *status)
{
    pid_t got;
    *status = -1;
    while ((got = waitpid(process->pid, status, flags)) < 0 && errno == EINTR)
        continue;
    if (got != 0)
        process->pid = 0;
    return got != 0;
}

/* Waits for its end, for a while, and then forces it. Returns its wait status, or -1. */
static int reap(tl_process *process, int patience_ms)
{
    int status = -1;
    uint64_t deadline = tl_monotonic_ns() + (uint64_t)patience_ms * 1000000;
    while (process->pid && !has_ended(process, WNOHANG, &status) && tl_monotonic_ns() < deadline) {
        struct pollfd pipe_end = {.fd = process->channel.in, .events = POLLHUP}; /* for xnu */
        if (poll(&pipe_end, 1, 10) > 0) /* it has closed its files, so is nearly gone */
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    if (process->pid) {
        kill(process->pid, SIGKILL);
        has_ended(process, 0, &status);
        return -1;
    }
    return status;
}

static const char *signal_name(int number)
{
    static const char *const names[] = {
        [SIGSEGV] = "SIGSEGV", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGILL] = "SIGILL",   [SIGKILL] = "SIGKILL", [SIGPIPE] = "SIGPIPE", [SIGTRAP] = "SIGTRAP"};
    return (size_t)number < TL_COUNT(names) && names[number] ? names[number] : strsignal(number);
}

static int explain_end(int status, bool greeted, tally_error *err)
{
    const char *when = greeted ? "" : " before it reached tally_bench_main";
    if (status != -1 && WIFSIGNALED(status))
        return tl_fail(err, ECHILD,
                       "crashed with signal %d (%s)%s; to debug it, run the program with --no-fork",
                       WTERMSIG(status), signal_name(WTERMSIG(status)), when);
    if (status == -1)
        return tl_fail(err, ECHILD,
                       "stopped answering%s; it must not close descriptors that it "
                       "did not open",
                       when);
    return tl_fail(err, ECHILD, "exited with status %d%s; %s", WEXITSTATUS(status), when,
                   greeted ? "use tally_fail or tally_skip, not exit"
                           : "if it cannot be started twice, run it alone with --no-fork");
}

static int await_reply(tl_process *process, double expected_ns, bool greeted, tl_reply *reply,
                       tl_arena *arena, tally_error *err)
{
    /* Counted in waits rather than by the clock, so that Ctrl-Z and fg do not use it up. */
    double left = process->target->timeout + 4 * expected_ns / 1e9;
    int status, ending;
    while ((status = tl_channel_receive(&process->channel, &tl_reply_shape, reply, arena, 0)) ==
           -ETIMEDOUT) {
        uint64_t before = tl_monotonic_ns();
        if (poll(&(struct pollfd){.fd = process->channel.in, .events = POLLIN}, 1, CHECK_MS) > 0)
            continue;
        if (has_ended(process, WNOHANG, &ending))
            return explain_end(ending, greeted, err);
        double waited = (double)(tl_monotonic_ns() - before) / 1e9;
        left -= TL_MIN(waited, 2e-3 * CHECK_MS);
        if (left <= 0) {
            reap(process, 0);
            return tl_fail(err, ETIMEDOUT,
                           "timed out: no answer in %g s%s; if it is only slow, "
                           "raise --timeout",
                           process->target->timeout,
                           greeted ? "" : ", before it reached tally_bench_main");
        }
    }
    if (status == -EPIPE)
        return explain_end(reap(process, EXIT_PATIENCE_MS), greeted, err);
    if (status == -EPROTO)
        return tl_fail(err, EPROTO,
                       "sent a garbled answer; it must not write to descriptors that "
                       "it did not open");
    return status ? tl_no_memory(err) : 0;
}

int tl_process_start(tl_process *process, const tl_target *target, const tl_start *how,
                     tally_error *err)
{
    *process = (tl_process){target, how->in_process, .channel = {.in = -1, .out = -1}};
    if (how->in_process)
        return 0;
    tl_arena arena = {0};
    tl_reply greeting = {0};
    int status = spawn(process, how, &arena);
    if (status)
        tl_error_set(err, -status,
                     "cannot start a worker: %s; raise the limits in `ulimit -a`, or "
                     "use --no-fork",
                     tl_strerror(-status));
    else
        status = await_reply(process, 0, false, &greeting, &arena, err);
    if (!status && greeting.protocol > TL_PROTOCOL)
        status =
            tl_fail(err, EPROTO,
                    "speaks protocol %llu, which is newer than tally " TL_VERSION "; upgrade tally",
                    (unsigned long long)greeting.protocol);
    tl_arena_free(&arena);
    return status;
}

int tl_process_ask(tl_process *process, const tl_request *request, double expected_ns,
                   tl_reply *reply, tl_arena *arena, tally_error *err)
{
    int status = 0;
    if (process->in_process) {
        process->target->serve(request, reply, arena);
    } else {
        int code = -tl_channel_send(&process->channel, &tl_request_shape, request);
        if (code && code != EPIPE) /* if it has gone, the wait finds out why */
            return tl_fail(err, code, "cannot reach its worker: %s", tl_strerror(code));
        status = await_reply(process, expected_ns, true, reply, arena, err);
    }
    if (!status && reply->refusal)
        return tl_fail(err, EINVAL, "%s", reply->refusal);
    return !status && arena->failed ? tl_no_memory(err) : status;
}

void tl_process_stop(tl_process *process)
{
    if (!process->target)
        return;
    if (process->pid) {
        /* Another worker's fork may briefly hold the pipe, but its exec lets go. */
        close(process->channel.out);
        process->channel.out = -1;
        reap(process, EXIT_PATIENCE_MS);
    }
    tl_channel_close(&process->channel);
}
