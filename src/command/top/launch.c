#include "command/top/launch.h"

#include "command/top/locate.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/process.h"
#include "core/base/variables.h"
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int make_folder(tl_launch *launch, tally_error *err)
{
    char name[PATH_MAX];
    int status = tl_scratch_folder("top", launch->folder, err);
    if (status)
        return status;
    tl_format(name, sizeof name, "%s/output", launch->folder);
    launch->output = open(name, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    int code = errno;
    return launch->output >= 0
               ? 0
               : tl_fail(err, code, "cannot make %s: %s; set TMPDIR to another place", name,
                         tl_strerror(code));
}

/* It has a process group of its own, so that its children end with it. */
static int spawn(tl_launch *launch, char **command)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, launch->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, launch->output, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    signal(SIGCHLD, SIG_DFL);
    pid_t pid;
    int code = posix_spawnp(&pid, command[0], &files, &attributes, command, environ);
    launch->pid = code ? 0 : pid;
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return code;
}

int tl_launch_start(tl_launch *launch, char **command, const char *out, const char *metrics,
                    double interval, tally_error *err)
{
    char seconds[32];
    *launch = (tl_launch){.output = -1};
    int status = out ? tl_file_check_writable(out, err) : 0;
    if (status || (status = make_folder(launch, err)))
        return status;
    tl_format(launch->path, sizeof launch->path, "%s%s", out ? out : launch->folder,
              out ? "" : "/run.json");
    tl_format(seconds, sizeof seconds, "%g", interval);
    if (setenv(tl_variable_name(TL_TALLY_OUT), launch->path, 1) ||
        setenv(tl_variable_name(TL_TALLY_INTERVAL), seconds, 1) ||
        unsetenv(tl_variable_name(TL_TALLY_OUT_OWNER)) ||
        (metrics && setenv(tl_variable_name(TL_TALLY_METRICS), metrics, 1)))
        return tl_no_memory(err);
    int code = spawn(launch, command);
    return code ? tl_cannot_run(err, code, command[0]) : 0;
}

/* It is reaped only here, so its pid cannot have gone to another. */
static void stop(pid_t pid)
{
    enum { PATIENCE_MS = 3000, STEP_MS = 10 };
    kill(-pid, SIGTERM);
    for (int waited = 0; waited < PATIENCE_MS && tl_process_is_alive(pid); waited += STEP_MS)
        usleep(STEP_MS * 1000);
    if (tl_process_is_alive(pid))
        kill(-pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static void remove_file(const char *name, void *folder)
{
    char path[PATH_MAX];
    tl_format(path, sizeof path, "%s/%s", (const char *)folder, name);
    unlink(path);
}

void tl_launch_end(tl_launch *launch)
{
    if (launch->pid)
        stop(launch->pid);
    char block[8192];
    ssize_t got;
    for (off_t at = 0; (got = pread(launch->output, block, sizeof block, at)) > 0; at += got)
        if (tl_write_all(STDOUT_FILENO, block, (size_t)got) != 0)
            break;
    if (launch->output >= 0)
        close(launch->output);
    if (launch->folder[0]) {
        tl_directory_each(launch->folder, remove_file, launch->folder);
        rmdir(launch->folder);
    }
}
