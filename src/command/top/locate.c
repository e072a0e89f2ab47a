#include "command/top/locate.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/maps.h"
#include "core/base/pid_pattern.h"
#include "core/base/platform.h"
#include "core/base/process.h"
#include "core/base/signpost.h"
#include "core/base/strings.h"
#include "core/base/variables.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_PROC_FILE = 64 << 20, MOST_ANCESTORS = 64 };

bool tl_run_is_live(const tl_run *run)
{
    const tl_run_process *process = run->profile.flow.process;
    return process && process->running && tl_process_is_alive((pid_t)process->pid);
}

static const char *value_in(const tl_text *environment, const char *name)
{
    for (size_t at = 0; at < environment->length; at += strlen(environment->bytes + at) + 1) {
        const char *rest = tl_past_prefix(environment->bytes + at, name);
        if (rest && *rest == '=' && rest[1])
            return rest + 1;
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

/* The kernel writes a newline in a name as \012, and nothing else so. */
static void copy_mapped_name(const char *from, const char *end, char path[PATH_MAX])
{
    size_t length = 0;
    while (from < end && length + 1 < PATH_MAX) {
        bool is_newline = strncmp(from, "\\012", 4) == 0;
        path[length++] = (char)(is_newline ? '\n' : *from);
        from += is_newline ? 4 : 1;
    }
    path[length] = '\0';
}

/* If process `holder` has a sign of this kind, gives its file and returns its subject; else 0. */
static pid_t read_sign(pid_t holder, const char *kind, char path[PATH_MAX])
{
    tl_arena arena = {0};
    pid_t subject = 0;
    tl_mapped_ranges ranges = tl_maps_read(&arena, holder);
    TL_EACH(range, &ranges) {
        const char *end = *range->path == '/' ? strstr(tl_base_name(range->path), kind) : NULL;
        if (end) {
            subject = (pid_t)strtol(end + strlen(kind), NULL, 10);
            copy_mapped_name(range->path, end, path);
        }
    }
    tl_arena_free(&arena);
    return subject;
}

typedef struct recorder_search {
    pid_t line[MOST_ANCESTORS]; /* the process, its parent, and so on */
    size_t count, nearest;
    char *path;
    char own_name[32];
} recorder_search;

/* A recorder is the parent of a command, but may be anywhere if it has attached. */
static void try_recorder(pid_t pid, void *context)
{
    recorder_search *search = context;
    char name[64], comm[sizeof search->own_name], path[PATH_MAX];
    tl_format(name, sizeof name, "/proc/%d/comm", pid);
    if (tl_file_read_line(name, comm, sizeof comm) != 0 ||
        (strcmp(comm, search->own_name) != 0 && strcmp(comm, "tally") != 0))
        return;
    pid_t subject = read_sign(pid, TL_SIGN_OF_RECORDING, path);
    for (size_t i = 0; subject && i < search->nearest; i++) {
        if (search->line[i] == subject || (!i && search->line[i] == pid)) {
            search->nearest = i;
            strcpy(search->path, path);
        }
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the search writes to it */
static bool find_recording(pid_t pid, char path[PATH_MAX])
{
    recorder_search search = {.path = path};
    for (; pid > 0 && search.count < MOST_ANCESTORS; pid = tl_process_parent(pid))
        search.line[search.count++] = pid;
    search.nearest = search.count;
    tl_file_read_line("/proc/self/comm", search.own_name, sizeof search.own_name);
    tl_process_each(try_recorder, &search);
    return search.nearest < search.count;
}

/* The environment is all there is before a program's first span, and in the first release. */
static int locate_process(pid_t pid, char path[PATH_MAX], tally_error *err)
{
    if (!TL_ON_LINUX)
        return tl_fail(err, ENOTSUP,
                       TL_NEEDS_LINUX("finding a run by its pid") ", so give the run's file");
    if (tl_process_is_alive(pid) &&
        (find_recording(pid, path) || read_sign(pid, TL_SIGN_OF_OWN_RUN, path)))
        return 0;
    tl_text environment = {0};
    tl_format(path, PATH_MAX, "/proc/%d/environ", pid);
    int code = -tl_file_read(path, LARGEST_PROC_FILE, &environment), status = 0;
    if (code || !tl_process_is_alive(pid))
        status = tl_fail(err, ESRCH,
                         "cannot look at process %d: %s; give the pid of a running program of "
                         "yours, or a run's file",
                         pid, code && code != ENOENT ? tl_strerror(code) : "there is none");
    else if (!value_in(&environment, tl_variable_name(TL_TALLY_OUT)) ||
             !value_in(&environment, tl_variable_name(TL_TALLY_INTERVAL)))
        status = tl_fail(err, EINVAL,
                         "process %d takes no snapshots; run `tally record --cpu --pid %d "
                         "--interval 1 --out FILE`, or if it has spans, start it with "
                         "TALLY_OUT=FILE and TALLY_INTERVAL=0.5",
                         pid, pid);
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
