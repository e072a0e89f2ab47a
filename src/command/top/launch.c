#include "command/top/launch.h"

#include "core/base/environment.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/pid_pattern.h"
#include "core/base/process.h"
#include "core/base/variables.h"
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_MS = 3000 };

static int open_output(tl_launch *launch, tally_error *err)
{
    char name[PATH_MAX];
    tl_format(name, sizeof name, "%s/output", launch->scratch.path);
    launch->output = open(name, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    int code = errno;
    return launch->output >= 0
               ? 0
               : tl_fail(err, code, "cannot make %s: %s; set TMPDIR to another place", name,
                         tl_strerror(code));
}

static char **make_environment(tl_arena *arena, const char *out, const char *metrics,
                               double interval)
{
    tl_environment environment = tl_environment_from(arena, environ);
    tl_environment_set(&environment, tl_variable_name(TL_TALLY_OUT), out);
    tl_environment_set(&environment, tl_variable_name(TL_TALLY_OUT_OWNER), NULL);
    tl_environment_set(&environment, tl_variable_name(TL_TALLY_INTERVAL),
                       tl_arena_format(arena, "%g", interval));
    if (metrics)
        tl_environment_set(&environment, tl_variable_name(TL_TALLY_METRICS), metrics);
    return tl_environment_entries(&environment);
}

int tl_launch_start(tl_launch *launch, char **command, const char *out, const char *metrics,
                    double interval, tally_error *err)
{
    *launch = (tl_launch){.output = -1};
    int status = out ? tl_file_check_writable(out, err) : 0;
    status = status ? status : tl_scratch_make(&launch->scratch, "top", err);
    status = status ? status : open_output(launch, err);
    if (status)
        return status;
    tl_arena arena = {0};
    if (!out)
        out = tl_pid_pattern_quote(&arena,
                                   tl_arena_format(&arena, "%s/run.json", launch->scratch.path));
    /* It has a process group of its own, so that its children end with it. */
    tl_child *child = &launch->child;
    *child = (tl_child){.command = command,
                        .environment = make_environment(&arena, out, metrics, interval),
                        .role = TL_CHILD_OWNED,
                        .input = TL_STREAM_NULL,
                        .output = launch->output,
                        .errors = launch->output,
                        .own_group = true};
    status = arena.failed ? tl_no_memory(err) : tl_child_start(child, err);
    launch->pid = status ? 0 : child->pid;
    tl_pid_pattern_expand(out, launch->pid, launch->path, sizeof launch->path);
    tl_arena_free(&arena);
    return status;
}

void tl_launch_end(tl_launch *launch)
{
    tl_child_stop(&launch->child, SIGTERM, PATIENCE_MS);
    char block[8192];
    ssize_t got;
    for (off_t at = 0; (got = pread(launch->output, block, sizeof block, at)) > 0; at += got)
        if (tl_write_all(STDOUT_FILENO, block, (size_t)got) != 0)
            break;
    if (launch->output >= 0)
        close(launch->output);
    tl_scratch_remove(&launch->scratch);
}
