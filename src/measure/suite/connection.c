#include "measure/suite/connection.h"

#include "core/base/environment.h"
#include "core/base/monotonic.h"
#include "core/base/process.h"
#include "core/base/self.h"
#include "core/base/variables.h"
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* The reply pipe stays open when a worker dies, so its death is checked for this often. */
enum { CHECK_MS = 100, EXIT_PATIENCE_MS = 1000 };

/* A request may take this many times as long as expected before --timeout starts to run. */
enum { SLOWDOWN_ALLOWED = 4 };

const char *tl_bench_target_path(const tl_bench_target *target, tl_arena *arena)
{
    if (target->path)
        return target->path;
    /* By its name, so that it shows as itself in ps; by the link, if it has since been rebuilt. */
    char path[PATH_MAX];
    bool named = tl_self_path(path, sizeof path) && access(path, X_OK) == 0;
    return named || !TL_ON_LINUX ? tl_arena_copy(arena, path) : "/proc/self/exe";
}

static char **make_environment(tl_arena *arena, const int ends[2], const tl_bench_target *target,
                               const char *preload)
{
    /* A fixed width gives every worker the same stack, and so the same simulated figures. */
    const char *value = tl_arena_format(arena, "%05d,%05d", ends[0], ends[1]);
    if (target->earlier_suites)
        value = tl_arena_format(arena, "%s,%u", value, target->earlier_suites);
    tl_environment environment =
        tl_environment_from(arena, target->environment ? target->environment : environ);
    tl_environment_set(&environment, tl_variable_name(TL_TALLY_WORKER), value);
    if (preload)
        tl_environment_prepend(&environment, "LD_PRELOAD", preload);
    return tl_environment_entries(&environment);
}

static int spawn(tl_connection *connection, const tl_worker_options *how, tl_arena *arena,
                 tally_error *err)
{
    const tl_bench_target *target = connection->target;
    int requests[2], replies[2] = {-1, -1};
    int status = tl_child_pipe(requests);
    status = status ? status : tl_child_pipe(replies);
    connection->channel.out = requests[1];
    connection->channel.in = replies[0];
    const int ends[2] = {requests[0], replies[1]};
    connection->child =
        (tl_child){.command = target->argv,
                   .path = tl_bench_target_path(target, arena),
                   .environment = make_environment(arena, ends, target, how->preload),
                   .directory = target->directory,
                   .cpus = target->cpus,
                   .translated = how->translated,
                   .role = TL_CHILD_OWNED,
                   .input = TL_STREAM_NULL,
                   .output = TL_STREAM_NULL,
                   .errors = target->errors,
                   .shared = {ends[0], ends[1]}};
    status = !status && arena->failed ? -ENOMEM : status;
    status = status ? status : tl_child_fork(&connection->child, err);
    if (status)
        tl_error_set(err, -status,
                     "cannot start a worker: %s; raise the limits in `ulimit -a`, or "
                     "use --no-fork",
                     tl_strerror(-status));
    else if ((status = tl_child_start(&connection->child, NULL)))
        tl_error_set(err, -status, "could not be executed: %s; check its format and its loader",
                     tl_strerror(-status));
    if (requests[0] >= 0)
        close(requests[0]);
    connection->reply_writer = replies[1];
    return status;
}

static const char *signal_name(int number)
{
    static const char *const names[] = {
        [SIGSEGV] = "SIGSEGV", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGILL] = "SIGILL",   [SIGKILL] = "SIGKILL", [SIGPIPE] = "SIGPIPE", [SIGTRAP] = "SIGTRAP"};
    return (size_t)number < TL_COUNT(names) && names[number] ? names[number] : strsignal(number);
}

static int explain_end(const tl_child *child, bool greeted, tally_error *err)
{
    const char *when = greeted ? "" : " before it reached tally_bench_main";
    if (child->exit_status == TL_STATUS_UNKNOWN)
        return tl_fail(err, ECHILD, "ended%s; to see how, leave SIGCHLD at its default", when);
    if (child->signal)
        return tl_fail(err, ECHILD,
                       "crashed with signal %d (%s)%s; to debug it, run the program with --no-fork",
                       child->signal, signal_name(child->signal), when);
    return tl_fail(err, ECHILD, "exited with status %d%s; %s", child->exit_status, when,
                   greeted ? "use tally_fail or tally_skip, not exit"
                           : "if it cannot be started twice, run it alone with --no-fork");
}

/* `greeted` says whether the worker has ever answered, and so has reached tally_bench_main. */
static int await_reply(tl_connection *connection, double expected_ns, bool greeted,
                       tl_worker_reply *reply, tl_arena *arena, tally_error *err)
{
    /* Counted in waits rather than by the clock, so that Ctrl-Z and fg do not use it up. */
    double left = connection->target->timeout + SLOWDOWN_ALLOWED * expected_ns / 1e9;
    int status;
    while ((status = tl_channel_receive(&connection->channel, &tl_reply_shape, reply, arena, 0)) ==
           -ETIMEDOUT) {
        uint64_t before = tl_monotonic_ns();
        if (poll(&(struct pollfd){.fd = connection->channel.in, .events = POLLIN}, 1, CHECK_MS) > 0)
            continue;
        if (tl_child_has_ended(&connection->child))
            return explain_end(&connection->child, greeted, err);
        double waited = (double)(tl_monotonic_ns() - before) / 1e9;
        left -= TL_MIN(waited, 2e-3 * CHECK_MS);
        if (left <= 0) {
            tl_child_stop(&connection->child, 0, 0);
            return tl_fail(err, ETIMEDOUT,
                           "timed out: no answer in %g s%s; if it is only slow, "
                           "raise --timeout",
                           connection->target->timeout,
                           greeted ? "" : ", before it reached tally_bench_main");
        }
    }
    if (status == -EPROTO || status == -EPIPE)
        return tl_fail(err, EPROTO,
                       "sent a garbled answer; it must not write to descriptors that "
                       "it did not open");
    return status ? tl_no_memory(err) : 0;
}

int tl_connection_open(tl_connection *connection, const tl_bench_target *target,
                       const tl_worker_options *how, tally_error *err)
{
    *connection = (tl_connection){target, how->in_process, .channel = {.in = -1, .out = -1},
                                  .reply_writer = -1};
    if (how->in_process)
        return 0;
    tl_arena arena = {0};
    tl_worker_reply greeting = {0};
    int status = spawn(connection, how, &arena, err);
    status = status ? status : await_reply(connection, 0, false, &greeting, &arena, err);
    if (!status && greeting.protocol > TL_PROTOCOL)
        status =
            tl_fail(err, EPROTO,
                    "speaks protocol %llu, which is newer than tally " TL_VERSION "; upgrade tally",
                    (unsigned long long)greeting.protocol);
    tl_arena_free(&arena);
    return status;
}

int tl_connection_ask(tl_connection *connection, const tl_worker_request *request,
                      double expected_ns, tl_worker_reply *reply, tl_arena *arena, tally_error *err)
{
    int status = 0;
    if (connection->in_process) {
        connection->target->serve(request, reply, arena);
    } else {
        int code = -tl_channel_send(&connection->channel, &tl_request_shape, request);
        if (code && code != EPIPE) /* if it has gone, the wait finds out why */
            return tl_fail(err, code, "cannot reach its worker: %s", tl_strerror(code));
        status = await_reply(connection, expected_ns, true, reply, arena, err);
    }
    if (!status && reply->refusal)
        return tl_fail(err, EINVAL, "%s", reply->refusal);
    return !status && arena->failed ? tl_no_memory(err) : status;
}

void tl_connection_close(tl_connection *connection)
{
    if (!connection->target)
        return;
    /* A worker exits when its requests end. Another's fork may hold the pipe, but only until exec.
     */
    if (connection->channel.out >= 0)
        close(connection->channel.out);
    connection->channel.out = -1;
    tl_child_stop(&connection->child, 0, EXIT_PATIENCE_MS);
    tl_channel_close(&connection->channel);
    if (connection->reply_writer >= 0)
        close(connection->reply_writer);
    connection->reply_writer = -1;
}
