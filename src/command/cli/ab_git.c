/* tally ab --git */
#include "ab_git_script.h"
#include "command/cli/ab.h"
#include "core/base/file.h"
#include "core/base/process.h"
#include "measure/child/child.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ONLY_BASE_FAILED = 3 };

/* A process that waits for our end of a pipe to close, however that comes about. */
static int start_sweeper(tl_revisions *revisions, const char *scratch)
{
    int ends[2];
    if (tl_pipe(ends) != 0)
        return -errno;
    pid_t pid = fork();
    if (pid == 0) {
        setsid(); /* out of reach of Ctrl-C */
        dup2(ends[0], STDIN_FILENO);
        execl("/bin/sh", "sh", "-c", "read -r _; chmod -R u+w \"$0\"; rm -rf \"$0\"", scratch,
              (char *)NULL);
        _exit(127);
    }
    close(ends[0]);
    revisions->sweeper_pid = TL_MAX(pid, 0);
    revisions->sweeper_pipe = ends[1];
    return pid < 0 ? -EAGAIN : 0;
}

static int read_facts(tl_revisions *revisions, const char *scratch, tl_arena *arena,
                      tally_error *err)
{
    char facts[8192], *rest = facts;
    tl_file_read_line(tl_arena_format(arena, "%s/facts", scratch), facts, sizeof facts);
    for (int i = 0; i < 2; i++)
        revisions->names[i] = tl_arena_copy(arena, strsep(&rest, "\n"));
    if (!rest)
        return tl_fail(err, EIO, "the scratch directory %s was disturbed; try again", scratch);
    /* Names of one length, so that paths compiled into the two sides take the same room. */
    revisions->directories[0] = tl_arena_format(arena, "%s/old/%s", scratch, rest);
    revisions->directories[1] = tl_arena_format(arena, "%s/new/%s", scratch, rest);
    return 0;
}

int tl_revisions_build(tl_revisions *revisions, const char *range, const char *build,
                       const char *binary, tl_arena *arena, tally_error *err)
{
    char scratch[PATH_MAX];
    int status = tl_scratch_folder("ab", scratch, err);
    if (status)
        return status;
    if (start_sweeper(revisions, scratch) != 0) {
        rmdir(scratch);
        return tl_fail(err, EAGAIN, "cannot start a process; raise the limit (ulimit -u)");
    }
    const char *argv[] = {
        "/bin/sh", "-c", (const char *)ab_git_script, "tally", scratch, range, build, binary, NULL};
    tl_child child = {.command = (char *const *)argv};
    if (tl_child_fork(&child, err) || tl_child_run(&child, err))
        return err->code;
    revisions->old_is_built = child.exit_status == 0;
    if (child.exit_status && child.exit_status != ONLY_BASE_FAILED)
        return tl_fail(err, EINVAL, "could not prepare '%s', so nothing was compared", range);
    return read_facts(revisions, scratch, arena, err);
}

void tl_revisions_remove(tl_revisions *revisions)
{
    if (!revisions->sweeper_pid)
        return;
    close(revisions->sweeper_pipe);
    waitpid(revisions->sweeper_pid, NULL, 0);
}
