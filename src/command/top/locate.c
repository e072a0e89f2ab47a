#include "command/top/locate.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/pid_pattern.h"
#include "core/base/platform.h"
#include "core/base/process.h"
#include "core/base/variables.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tl_run_is_live(const tl_run *run)
{
    const tl_run_process *process = run->profile.flow.process;
    return process && process->running && tl_process_is_alive((pid_t)process->pid);
}

static const char *value_in(const tl_text *environment, const char *name)
{
    size_t length = strlen(name);
    for (size_t at = 0; at < environment->length; at += strlen(environment->bytes + at) + 1) {
        const char *pair = environment->bytes + at;
        if (strncmp(pair, name, length) == 0 && pair[length] == '=' && pair[length + 1])
            return pair + length + 1;
    }
    return NULL;
}

/* The name as the profiler makes it: a child adds its pid, unless the pattern has it already. */
static const char *name_in(tl_arena *arena, const char *folder, const char *pattern, pid_t pid)
{
    char expanded[PATH_MAX] = "";
    tl_pid_pattern_expand(pattern, pid, expanded, sizeof expanded);
    const char *name = tl_arena_format(arena, "%s%s%s", *pattern == '/' ? "" : folder,
                                       *pattern == '/' ? "" : "/", expanded);
    const char *childs = tl_arena_format(arena, "%s.%d", name, pid);
    return access(childs, F_OK) == 0 ? childs : name;
}

/* A relative name is from where it started, which it may have left since. */
static void find_file(const tl_text *environment, pid_t pid, char path[PATH_MAX])
{
    tl_arena arena = {0};
    char now[PATH_MAX];
    const char *pattern = value_in(environment, tl_variable_name(TL_TALLY_OUT)),
               *then = value_in(environment, "PWD");
    const char *link = tl_arena_format(&arena, "/proc/%d/cwd", pid);
    const char *name = name_in(&arena, realpath(link, now) ? now : link, pattern, pid);
    if (then && access(name, F_OK) != 0 && access(name_in(&arena, then, pattern, pid), F_OK) == 0)
        name = name_in(&arena, then, pattern, pid);
    tl_format(path, PATH_MAX, "%s", name);
    tl_arena_free(&arena);
}

static int locate_process(pid_t pid, char path[PATH_MAX], tally_error *err)
{
    if (!TL_ON_LINUX)
        return tl_fail(err, ENOTSUP,
                       TL_NEEDS_LINUX("finding a run by its pid") ", so give the run's file");
    tl_text environment = {0};
    tl_format(path, PATH_MAX, "/proc/%d/environ", pid);
    int code = -tl_file_read(path, 16 << 20, &environment), status = 0;
    if (code || !tl_process_is_alive(pid))
        status = tl_fail(err, ESRCH,
                         "cannot look at process %d: %s; give the pid of a running program of "
                         "yours, or a run's file",
                         pid, code && code != ENOENT ? tl_strerror(code) : "there is none");
    else if (!value_in(&environment, tl_variable_name(TL_TALLY_OUT)) ||
             !value_in(&environment, tl_variable_name(TL_TALLY_INTERVAL)))
        status = tl_fail(err, EINVAL,
                         "process %d takes no snapshots; start it with TALLY_OUT=FILE and "
                         "TALLY_INTERVAL=0.5, or with `tally top -- COMMAND`",
                         pid);
    else
        find_file(&environment, pid, path);
    tl_text_free(&environment);
    return status;
}

int tl_live_locate(const char *word, char path[PATH_MAX], pid_t *pid, tally_error *err)
{
    struct stat about;
    uint64_t number;
    int code = stat(word, &about) == 0 ? 0 : errno;
    bool is_pid = code && tl_parse_u64(word, &number) && number && number <= INT_MAX;
    *pid = is_pid ? (pid_t)number : 0;
    if (is_pid)
        return locate_process(*pid, path, err);
    if (code || !S_ISREG(about.st_mode) || !realpath(word, path))
        return tl_fail(err, EINVAL, "cannot read '%s': %s; give a run's file, or a program's pid",
                       word, code ? tl_strerror(code) : "it is not a regular file");
    return 0;
}
