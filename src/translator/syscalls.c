#include "translator/syscalls.h"

#include "translator/dispatch.h"
#include "translator/paths/paths.h"
#include "translator/process.h"
#include "translator/runtime.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/personality.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* Newer than some kernels' headers. */
enum { CALL_RSEQ = 334, CALL_CLONE3 = 435, SHADOW_STACK_ENABLE = 0x5001, USER_DISPATCH = 59 };

enum { SYSCALL_LENGTH = 2 };

long tl_call_make(const tl_system_call *call)
{
    const uint64_t *a = call->arguments;
    return tl_syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

void tl_call_pass(const tl_system_call *call)
{
    tl_continue_in_cache(call->thread, call->exit->jump + sizeof(uint32_t));
}

void tl_call_refuse(const tl_system_call *call, const char *why)
{
    tl_refuse(why);
    tl_continue(call->thread, call->exit->pc - SYSCALL_LENGTH);
}

void tl_call_set_result(tl_thread *thread, uint64_t pc, long result)
{
    thread->registers[TL_RAX] = (uint64_t)result;
    thread->registers[TL_RCX] = pc;
    thread->registers[TL_R11] = thread->flags;
}

static void hint(const tl_system_call *call, unsigned hints)
{
    if (!tl_thread_is_quiet(call->thread))
        tl_hint(hints);
}

/* For calls that a native run would not have made. */
static void leave_uncounted(const tl_system_call *call)
{
    if (tl_thread_is_quiet(call->thread))
        return;
    call->thread->correction.value[TL_EXACT_SYSCALLS]--;
    tl_paths_uncount_syscall(call->thread);
}

/* Programs fall back from these, as they must on older kernels. Restartable sequences would not
 * restart in translated code; and with clone alone, threads start alike on every kernel. */
static long on_declined(tl_system_call *call)
{
    if (call->number == CALL_CLONE3)
        leave_uncounted(call);
    return -ENOSYS;
}

bool tl_vdso_serves(uint64_t number, int clock)
{
    if (number == SYS_clock_gettime || number == SYS_clock_getres)
        return clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
    return number == SYS_gettimeofday || number == SYS_time || number == SYS_getcpu;
}

static long on_clock(tl_system_call *call)
{
    if (tl_vdso_serves(call->number, (int)call->arguments[0]))
        leave_uncounted(call);
    if (call->number != SYS_clock_getres && call->number != SYS_getcpu)
        hint(call, TL_HINT_CLOCK);
    return tl_call_make(call);
}

static long on_getrandom(tl_system_call *call)
{
    /* glibc's malloc takes one word, and only ever compares it for equality. */
    static bool malloc_has_its_key;
    if (!malloc_has_its_key && call->arguments[1] == 8 && call->arguments[2] == GRND_NONBLOCK)
        malloc_has_its_key = true;
    else
        hint(call, TL_HINT_RANDOM);
    tl_call_pass(call);
}

/* Whether `relative`, from the folder that holds `path`, lists this process's first thread. */
static bool lists_own_task(int folder, const char *path, size_t name_at, const char *relative)
{
    char task[TL_EXACT_PATH_SIZE] = "";
    tl_append(task, TL_MIN(name_at + 1, sizeof task), path);
    tl_append(task, sizeof task, relative);
    tl_append_number(task, sizeof task, (uint64_t)tl_syscall(SYS_getpid), 10);
    return tl_syscall(SYS_faccessat, folder, task, F_OK) == 0;
}

bool tl_names_own_executable(int folder, const char *path)
{
    const char *name = tl_base_name(path);
    if (strcmp(name, "exe") != 0)
        return false;
    /* The first holds even where /proc belongs to another pid namespace. */
    return strcmp(path, "/proc/self/exe") == 0 ||
           lists_own_task(folder, path, (size_t)(name - path), "task/") ||
           lists_own_task(folder, path, (size_t)(name - path), "../../task/");
}

/* A path in the second argument is relative to the folder in the first. */
static int folder_in(const tl_system_call *call, size_t path_index)
{
    return path_index ? (int)call->arguments[0] : AT_FDCWD;
}

static const char *path_in(const tl_system_call *call, size_t index)
{
    return tl_can_read_string(call->arguments[index]) ? (const char *)call->arguments[index] : "";
}

static long on_readlink(tl_system_call *call)
{
    size_t first = call->number == SYS_readlinkat;
    int room = (int)call->arguments[first + 2];
    if (!tl_names_own_executable(folder_in(call, first), path_in(call, first)))
        tl_call_pass(call);
    long status = tl_call_make(call); /* for its checks of the buffer */
    if (status < 0)
        return status;
    size_t length = TL_MIN(strlen(tl_process.executable), (size_t)room);
    char *out = (char *)call->arguments[first + 1];
    memset(out, 0, (size_t)status); /* callers that cleared the buffer count on its staying so */
    memcpy(out, tl_process.executable, length);
    return (long)length;
}

static bool follows_links(const tl_system_call *call)
{
    const uint64_t *a = call->arguments;
    switch (call->number) {
    case SYS_open:
        return !(a[1] & O_NOFOLLOW);
    case SYS_openat:
        return !(a[2] & O_NOFOLLOW);
    case SYS_newfstatat:
        return !(a[3] & AT_SYMLINK_NOFOLLOW);
    case SYS_statx:
        return !(a[2] & AT_SYMLINK_NOFOLLOW);
    default:
        return true;
    }
}

static long on_path(tl_system_call *call)
{
    size_t index = call->number != SYS_open && call->number != SYS_stat;
    const char *path = path_in(call, index);
    if (strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0)
        hint(call, TL_HINT_RANDOM);
    if (!follows_links(call) || !tl_names_own_executable(folder_in(call, index), path))
        tl_call_pass(call);
    call->arguments[index] = (uint64_t)tl_process.executable;
    return tl_call_make(call);
}

static long on_arch_prctl(tl_system_call *call)
{
    if (call->arguments[0] == ARCH_SET_GS || call->arguments[0] == ARCH_GET_GS)
        tl_call_refuse(call, "uses the gs segment, which the translator needs for itself");
    return call->arguments[0] == SHADOW_STACK_ENABLE ? -EINVAL : tl_call_make(call);
}

static long on_sandbox(tl_system_call *call)
{
    const uint64_t *a = call->arguments;
    /* Libraries probe for support by passing no filter. */
    bool filters = call->number == SYS_seccomp
                       ? (a[0] == SECCOMP_SET_MODE_STRICT && !a[1]) ||
                             (a[0] == SECCOMP_SET_MODE_FILTER && a[2])
                       : (a[0] == PR_SET_SECCOMP && (a[1] == SECCOMP_MODE_STRICT || a[2])) ||
                             a[0] == USER_DISPATCH;
    if (filters)
        tl_call_refuse(call, "filters its system calls (seccomp), which could stop the "
                             "translator's own; turn its sandbox off to count it");
    tl_call_pass(call);
}

static long on_ptrace(tl_system_call *call)
{
    tl_call_refuse(call, "uses ptrace, which would see the translator in place of the program");
}

static long on_personality(tl_system_call *call)
{
    if ((uint32_t)call->arguments[0] != UINT32_MAX && (call->arguments[0] & READ_IMPLIES_EXEC))
        tl_call_refuse(call, "makes all its memory executable (READ_IMPLIES_EXEC)");
    tl_call_pass(call);
}

static long (*const handlers[])(tl_system_call *) = {
    [SYS_mmap] = tl_on_mmap,
    [SYS_munmap] = tl_on_munmap,
    [SYS_mprotect] = tl_on_mprotect,
    [SYS_pkey_mprotect] = tl_on_mprotect,
    [SYS_mremap] = tl_on_mremap,
    [SYS_mlockall] = tl_on_mlockall,
    [SYS_shmat] = tl_on_shmat,
    [SYS_rt_sigaction] = tl_on_sigaction,
    [SYS_rt_sigreturn] = tl_on_sigreturn,
    [SYS_clone] = tl_on_clone,
    [SYS_fork] = tl_on_clone,
    [SYS_vfork] = tl_on_clone,
    [SYS_exit] = tl_on_exit,
    [SYS_exit_group] = tl_on_exit,
    [SYS_execve] = tl_on_exec,
    [SYS_execveat] = tl_on_exec,
    [CALL_RSEQ] = on_declined,
    [CALL_CLONE3] = on_declined,
    [SYS_clock_gettime] = on_clock,
    [SYS_clock_getres] = on_clock,
    [SYS_gettimeofday] = on_clock,
    [SYS_time] = on_clock,
    [SYS_getcpu] = on_clock,
    [SYS_getrandom] = on_getrandom,
    [SYS_readlink] = on_readlink,
    [SYS_readlinkat] = on_readlink,
    [SYS_open] = on_path,
    [SYS_openat] = on_path,
    [SYS_stat] = on_path,
    [SYS_newfstatat] = on_path,
    [SYS_statx] = on_path,
    [SYS_arch_prctl] = on_arch_prctl,
    [SYS_prctl] = on_sandbox,
    [SYS_seccomp] = on_sandbox,
    [SYS_ptrace] = on_ptrace,
    [SYS_personality] = on_personality,
};

bool tl_syscall_is_watched(uint32_t number)
{
    return number < TL_COUNT(handlers) && handlers[number];
}

void tl_syscall_dispatch(tl_thread *thread, const tl_exit *exit)
{
    const uint64_t *r = thread->registers;
    tl_system_call call = {thread,
                           exit,
                           (uint32_t)r[TL_RAX],
                           {r[TL_RDI], r[TL_RSI], r[TL_RDX], r[TL_R10], r[TL_R8], r[TL_R9]}};
    if (tl_is_refused())
        tl_continue(thread, exit->pc - SYSCALL_LENGTH);
    if (!tl_syscall_is_watched(call.number))
        tl_call_pass(&call);
    tl_call_set_result(thread, exit->pc, handlers[call.number](&call));
    tl_continue(thread, exit->pc);
}
