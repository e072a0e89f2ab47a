#include "runtime/preload/follow.h"

#include "core/base/monotonic.h"
#include "core/base/next.h"
#include "core/base/strings.h"
#include "runtime/filter/filter.h"
#include "runtime/meter/rusage.h"
#include "runtime/stacks/loaded.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_DIRECTORY = 400 }; /* it is on the program's stack */

static const char *own_path;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer's, if it is there */
TL_SHARED void __lsan_do_leak_check(void) __attribute__((weak));

static __typeof__(wait4) *next_wait4(void)
{
    return TL_NEXT(wait4);
}

static __typeof__(_exit) *next_exit(void)
{
    return TL_NEXT(_exit);
}

__attribute__((constructor)) static void on_load(void)
{
    TL_KEEP_ERRNO;
    next_wait4();
    next_exit();
    tl_loaded_start();
    tl_object self;
    if (tl_object_find((uintptr_t)on_load, &self))
        own_path = self.name;
    const tl_handover *handover = tl_handover_get();
    if (handover) {
        handover->process->preloaded = true;
        handover->process->checks_leaks = __lsan_do_leak_check != NULL;
        handover->process->parent_unseen = !getppid();
    }
}

/* Where a seccomp filter refuses the question, we hope for the best. */
static bool is_allowed(const char *path, int mode)
{
    return syscall(SYS_faccessat, AT_FDCWD, path, mode) == 0 || errno == EPERM || errno == ENOSYS;
}

bool tl_follow_can_preload(void)
{
    TL_KEEP_ERRNO;
    return tl_filter_allows_recording() && (!own_path || is_allowed(own_path, R_OK));
}

static char *const *find_setting(char *const *environment, const char *name, const char *part)
{
    for (; environment && *environment; environment++)
        if (tl_starts_with(*environment, name) && strstr(*environment, part))
            return environment;
    return NULL;
}

char *const *tl_follow_find_preload(char *const *environment)
{
    return find_setting(environment, "LD_PRELOAD=", "/libtally-follow.");
}

void tl_follow_remove_preloads(char *to, const char *setting)
{
    const char *from = strchr(setting, '=') + 1;
    to = mempcpy(to, setting, (size_t)(from - setting));
    while (*from) {
        size_t length = strcspn(from, ": ");
        length += from[length] != '\0';
        if (!memmem(from, length, "/libtally", strlen("/libtally")))
            to = mempcpy(to, from, length);
        from += length;
    }
    *to = '\0';
}

static tl_obstacle find_obstacle(const char *folder, char *const *environment)
{
    struct rlimit file_size;
    if (!tl_filter_allows_recording())
        return TL_CALLS_FORBIDDEN;
    if (!tl_follow_can_preload())
        return TL_LIBRARIES_UNREACHABLE;
    if (!tl_follow_find_preload(environment) || !find_setting(environment, "TALLY_RECORD=", "/"))
        return TL_VARIABLES_REMOVED;
    if (!is_allowed(folder, W_OK))
        return TL_FOLDER_UNREACHABLE;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < TL_FIRST_VIEW)
        return TL_FILE_SIZE_LIMITED;
    return TL_NO_OBSTACLE;
}

/* Zeroed room from an entry that has been given back, or NULL. */
static void *reuse_entry(const tl_handover *handover, size_t size)
{
    size_t units = (size + TL_ENTRY_ALIGNMENT - 1) / TL_ENTRY_ALIGNMENT;
    if (units > TL_SPENT_SIZES)
        return NULL;
    _Atomic uint64_t *spent = &handover->process->spent[units - 1];
    for (uint64_t top = *spent; (uint32_t)top;) {
        tl_entry *entry = tl_journal_at(handover->journal, (uint32_t)top);
        if (atomic_compare_exchange_weak(spent, &top, tl_spent_top(top, entry->next))) {
            memset(entry + 1, 0, entry->size - sizeof *entry);
            return entry;
        }
    }
    return NULL;
}

static void *add_entry(size_t size)
{
    const tl_handover *handover = tl_handover_find();
    if (!handover || !handover->journal->pages.folder)
        return NULL;
    void *entry = reuse_entry(handover, size);
    return entry ? entry : tl_journal_add(handover->journal, size);
}

tl_start_entry *tl_follow_note(const char *path, bool searches, char *const *environment)
{
    TL_KEEP_ERRNO;
    if (!path)
        return NULL;
    char directory[LONGEST_DIRECTORY];
    bool is_relative = path[0] != '/' && (!searches || strchr(path, '/'));
    long lead = is_relative ? syscall(SYS_getcwd, directory, sizeof directory) : 0;
    lead = TL_MAX(lead, 0);
    tl_start_entry *note = add_entry(sizeof *note + (size_t)lead + strlen(path) + 1);
    if (!note)
        return NULL;
    strcpy(lead ? stpcpy(stpcpy(note->path, directory), "/") : note->path, path);
    note->obstacle = find_obstacle(tl_handover_find()->journal->pages.folder, environment);
    note->time = tl_monotonic_ns();
    note->entry.kind = TL_ENTRY_START;
    return note;
}

static void note_end(pid_t pid, int status, const struct rusage *usage)
{
    tl_end_entry *note = add_entry(sizeof *note);
    if (!note)
        return;
    note->time = tl_monotonic_ns();
    note->pid = (uint64_t)pid;
    note->cpu_time = tl_usage_cpu_ns(usage);
    note->signalled = WIFSIGNALED(status);
    note->entry.kind = TL_ENTRY_END;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

/* A debugger waits for threads too, with __WALL, and those are no processes. */
TL_SHARED pid_t wait4(pid_t which, int *status, int options, struct rusage *usage)
{
    int own_status = 0;
    struct rusage own_usage = {0};
    status = status ? status : &own_status;
    usage = usage ? usage : &own_usage;
    pid_t pid = next_wait4()(which, status, options, usage);
    if (pid > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status)) &&
        !((unsigned)options & (__WALL | __WCLONE)))
        note_end(pid, *status, usage);
    return pid;
}

TL_SHARED pid_t wait3(int *status, int options, struct rusage *usage)
{
    return wait4(-1, status, options, usage);
}

TL_SHARED pid_t waitpid(pid_t which, int *status, int options)
{
    return wait4(which, status, options, NULL);
}

TL_SHARED pid_t wait(int *status)
{
    return wait4(-1, status, 0, NULL);
}

/* A forked child that ends well without coming here has probably become another program, by a raw
 * system call. This is one store to memory, so no sandbox can object to it. */
__attribute__((destructor)) static void note_exit(void)
{
    const tl_handover *handover = tl_handover_find();
    if (handover)
        handover->process->exited = tl_monotonic_ns();
}

TL_SHARED void _exit(int status)
{
    tl_handover_before_leaving(true);
    note_exit();
    next_exit()(status);
    __builtin_unreachable();
}

TL_SHARED void _Exit(int status)
{
    _exit(status);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
