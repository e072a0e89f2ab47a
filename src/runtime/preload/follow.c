/* Notes each program that a recorded process starts, since one that loads none of our libraries
 * cannot speak for itself. This may run after vfork, so it uses only the stack. */
#include "core/base/memory.h"
#include "core/base/next.h"
#include "core/base/variables.h"
#include "runtime/preload/notes.h"
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STARTERS(X) X(execve) X(execv) X(execvp) X(execvpe) X(posix_spawn) X(posix_spawnp)
#define GETTER(name)                           \
    static __typeof__(name) *next_##name(void) \
    {                                          \
        return TL_NEXT(name);                  \
    }
STARTERS(GETTER)

static char notes[PATH_MAX];

__attribute__((constructor)) static void on_load(void)
{
    TL_KEEP_ERRNO;
#define FIND(name) next_##name();
    STARTERS(FIND)
    const char *folder = tl_variable_get(TL_TALLY_RECORD);
    if (folder && strlen(folder) + sizeof "/" TL_STARTED_FILE <= sizeof notes)
        stpcpy(stpcpy(notes, folder), "/" TL_STARTED_FILE);
}

static bool has_setting(char *const *environment, const char *name, const char *part)
{
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, strlen(name)) == 0 && strstr(*environment, part))
            return true;
    return false;
}

/* A name with no slash is sought in PATH, if `searches`. Past a limit on file size, a write would
 * raise a signal. */
static void note(const char *path, bool searches, char *const *environment)
{
    TL_KEEP_ERRNO;
    struct rlimit limit;
    if (!*notes || !path || getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
        return;
    char line[1024];
    bool keeps_us = has_setting(environment, "TALLY_RECORD=", "/") &&
                    has_setting(environment, "LD_PRELOAD=", "libtally-");
    line[0] = keeps_us ? TL_STARTED_WITH_US : TL_STARTED_WITHOUT_US;
    size_t at = 1, length = strlen(path) + 1;
    if (path[0] != '/' && (!searches || strchr(path, '/'))) {
        long got = syscall(SYS_getcwd, line + 1, sizeof line - 1);
        if (got <= 0)
            return;
        line[got] = '/';
        at += (size_t)got;
    }
    if (length > sizeof line - at)
        return;
    memcpy(line + at, path, length);
    long fd = syscall(SYS_openat, AT_FDCWD, notes, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0) {
        syscall(SYS_write, fd, line, at + length);
        syscall(SYS_close, fd);
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

TL_SHARED int execve(const char *path, char *const words[], char *const environment[])
{
    note(path, false, environment);
    return next_execve()(path, words, environment);
}

TL_SHARED int execv(const char *path, char *const words[])
{
    note(path, false, environ);
    return next_execv()(path, words);
}

TL_SHARED int execvp(const char *name, char *const words[])
{
    note(name, true, environ);
    return next_execvp()(name, words);
}

TL_SHARED int execvpe(const char *name, char *const words[], char *const environment[])
{
    note(name, true, environment);
    return next_execvpe()(name, words, environment);
}

TL_SHARED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const words[],
                          char *const environment[])
{
    note(path, false, environment);
    return next_posix_spawn()(pid, path, actions, attributes, words, environment);
}

TL_SHARED int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const words[],
                           char *const environment[])
{
    note(name, true, environment);
    return next_posix_spawnp()(pid, name, actions, attributes, words, environment);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
