/* The hooks on each of libc's ways to start a program. They call one another inside libc, where no
 * hook sees it, so every one needs its own. */
#include "core/base/memory.h"
#include "core/base/next.h"
#include "runtime/preload/follow.h"
#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STARTERS(X) \
    X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)
#define GETTER(name)                           \
    static __typeof__(name) *next_##name(void) \
    {                                          \
        return TL_NEXT(name);                  \
    }
STARTERS(GETTER)

/* dlsym is not safe after vfork. */
__attribute__((constructor)) static void find_starters(void)
{
    TL_KEEP_ERRNO;
#define FIND(name) next_##name();
    STARTERS(FIND)
}

/* The arguments of any one of the calls. */
typedef struct start_call {
    enum { EXECVE, EXECVPE, FEXECVE, EXECVEAT, SPAWN, SPAWNP } function;
    const char *path;
    char *const *words;
    int fd, flags;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
} start_call;

static int pass_on(const start_call *call, char *const *environment)
{
    switch (call->function) {
    case EXECVE:
        return next_execve()(call->path, call->words, environment);
    case EXECVPE:
        return next_execvpe()(call->path, call->words, environment);
    case FEXECVE:
        return next_fexecve()(call->fd, call->words, environment);
    case EXECVEAT: /* which older libcs lack */
        return (int)syscall(SYS_execveat, call->fd, call->path, call->words, environment,
                            call->flags);
    default:
        return (call->function == SPAWN ? next_posix_spawn() : next_posix_spawnp())(
            call->child, call->path, call->actions, call->attributes, call->words, environment);
    }
}

/* The copies are on the stack, as libc's own are: after vfork nothing could free them. */
TL_NOINLINE static int pass_on_without_us(const start_call *call, char *const *environment,
                                          char *const *preload)
{
    size_t count = 0;
    while (environment[count])
        count++;
    char **copy = __builtin_alloca((count + 1) * sizeof *copy);
    char *setting = __builtin_alloca(strlen(*preload) + 1);
    tl_follow_remove_preloads(setting, *preload);
    memcpy(copy, environment, (count + 1) * sizeof *copy);
    copy[preload - environment] = setting;
    return pass_on(call, copy);
}

/* Where a program is given by a descriptor, its first word is the best name that we have. */
static const char *name_of(const start_call *call)
{
    bool has_path =
        call->function != FEXECVE && (call->function != EXECVEAT || call->fd == AT_FDCWD ||
                                      (call->path && call->path[0] == '/'));
    if (has_path)
        return call->path;
    return call->words ? call->words[0] : NULL;
}

static int start(const start_call *call, char *const *environment)
{
    bool spawns = call->function == SPAWN || call->function == SPAWNP;
    bool searches = call->function != EXECVE && call->function != SPAWN;
    if (!spawns)
        tl_handover_before_leaving(false);
    tl_start_entry *note = tl_follow_note(name_of(call), searches, environment);
    if (note && !spawns)
        note->pid = (uint64_t)getpid();
    char *const *preload = tl_follow_find_preload(environment);
    bool hides = preload && (note ? note->obstacle == TL_LIBRARIES_UNREACHABLE ||
                                        note->obstacle == TL_CALLS_FORBIDDEN
                                  : !tl_follow_can_preload());
    int result =
        hides ? pass_on_without_us(call, environment, preload) : pass_on(call, environment);
    if (note && spawns && !result)
        note->pid = (uint64_t)*call->child;
    else if (note)
        note->failed = true;
    return result;
}

/* For execl and its like, whose words come as arguments. With `has_environment`, that follows. */
static int start_listed(start_call call, const char *first, va_list rest, bool has_environment)
{
    va_list counted;
    size_t count = 1;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = __builtin_alloca(count * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    call.words = words;
    return start(&call, has_environment ? va_arg(rest, char **) : environ);
}

/* system and popen read `environ` for themselves, so if our libraries are out of reach they have to
 * be taken out of that. It is one store, which other threads cannot see half of. */
static void note_shell(const char *command)
{
    tl_start_entry *note = command ? tl_follow_note(_PATH_BSHELL, false, environ) : NULL;
    if (note)
        note->pid = TL_UNKNOWN_PID;
    char **preload = (char **)tl_follow_find_preload(environ);
    char *setting = preload && !tl_follow_can_preload() ? tl_map(strlen(*preload) + 1) : NULL;
    if (setting) {
        tl_follow_remove_preloads(setting, *preload);
        __atomic_store_n(preload, setting, __ATOMIC_RELEASE);
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

TL_SHARED int execve(const char *path, char *const words[], char *const environment[])
{
    return start(&(start_call){EXECVE, path, .words = words}, environment);
}

TL_SHARED int execv(const char *path, char *const words[])
{
    return start(&(start_call){EXECVE, path, .words = words}, environ);
}

TL_SHARED int execvpe(const char *name, char *const words[], char *const environment[])
{
    return start(&(start_call){EXECVPE, name, .words = words}, environment);
}

TL_SHARED int execvp(const char *name, char *const words[])
{
    return start(&(start_call){EXECVPE, name, .words = words}, environ);
}

TL_SHARED int fexecve(int fd, char *const words[], char *const environment[])
{
    return start(&(start_call){FEXECVE, .words = words, .fd = fd}, environment);
}

/* NOLINTNEXTLINE(readability-redundant-declaration): only glibc 2.34 and later declare it */
TL_SHARED int execveat(int, const char *, char *const[], char *const[], int);

int execveat(int fd, const char *path, char *const words[], char *const environment[], int flags)
{
    return start(&(start_call){EXECVEAT, path, words, fd, .flags = flags}, environment);
}

#define HOOK_LISTED(name, how, has_environment)                                             \
    TL_SHARED int name(const char *program, const char *first, ...)                         \
    {                                                                                       \
        va_list rest;                                                                       \
        va_start(rest, first);                                                              \
        int result =                                                                        \
            start_listed((start_call){how, .path = program}, first, rest, has_environment); \
        va_end(rest);                                                                       \
        return result;                                                                      \
    }
HOOK_LISTED(execl, EXECVE, false)
HOOK_LISTED(execle, EXECVE, true)
HOOK_LISTED(execlp, EXECVPE, false)

#define HOOK_SPAWN(name, how)                                                                     \
    TL_SHARED int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions, \
                       const posix_spawnattr_t *attributes, char *const words[],                  \
                       char *const environment[])                                                 \
    {                                                                                             \
        pid_t own;                                                                                \
        return start(                                                                             \
            &(start_call){how, path, words, 0, 0, child ? child : &own, actions, attributes},     \
            environment);                                                                         \
    }
HOOK_SPAWN(posix_spawn, SPAWN)
HOOK_SPAWN(posix_spawnp, SPAWNP)

TL_SHARED int system(const char *command)
{
    note_shell(command);
    return next_system()(command);
}

TL_SHARED FILE *popen(const char *command, const char *mode)
{
    note_shell(command);
    return next_popen()(command, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
