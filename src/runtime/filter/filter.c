#include "runtime/filter/filter.h"

#include "core/base/strings.h"
#include "runtime/filter/program.h"
#include "runtime/heap/rebind.h"
#include "runtime/journal/handover.h"
#include "runtime/journal/pages.h"
#include "runtime/process/signals.h"
#include "runtime/stacks/object.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#pragma weak tl_sampler_before_filter
#pragma weak tl_sampler_syscall

static const char *const library_names[] = {"libtally.so", "libtally-heap.so", "libtally-follow.so",
                                            "libtally-locks.so", "libtally-sampler.so"};

enum { CALL_COUNT = 512, MOST_LIBRARIES = TL_COUNT(library_names) };

/* In rising order, as the strictest of several filters is the one that counts. */
enum { ALLOWED, REFUSED, FATAL };
static _Atomic unsigned char verdicts[CALL_COUNT];

static pid_t pid_before_filter;
static _Atomic bool can_protect = true;

/* They are listed at load, since a forked child may find the loader's lock taken for good. */
static tl_elf_object libraries[MOST_LIBRARIES];
static size_t library_count;

bool tl_filter_allows(long number)
{
    return number < 0 || number >= CALL_COUNT || verdicts[number] == ALLOWED;
}

/* As another library's dependency, we come after libc, and nothing is next. */
static void *find_beneath(void *_Atomic *found, const char *name)
{
    if (!*found) {
        void *next = dlsym(RTLD_NEXT, name);
        *found = next ? next : dlsym(RTLD_DEFAULT, name);
    }
    return *found;
}

#define BENEATH(name)                                    \
    __extension__({                                      \
        static void *_Atomic found;                      \
        (__typeof__(name) *)find_beneath(&found, #name); \
    })

static __typeof__(syscall) *next_syscall(void)
{
    return BENEATH(syscall);
}

static long refuse(void)
{
    errno = EPERM;
    return -1;
}

static long refuse_with_zero(void)
{
    errno = EPERM;
    return 0;
}

/* Rewriting an import takes mprotect, so that must work until the last has been rewritten. */
static int protect_if_possible(void *pages, size_t length, int protection)
{
    return (int)(can_protect ? next_syscall()(SYS_mprotect, pages, length, protection) : refuse());
}

static pid_t recall_pid(void)
{
    return pid_before_filter;
}

static long syscall_if_allowed(long number, long a, long b, long c, long d, long e, long f)
{
    return tl_filter_allows(number) ? next_syscall()(number, a, b, c, d, e, f) : refuse();
}

/* glibc's pthread_once ends by waking any waiters, even in a program with one thread. The states
 * here are the ones that it uses. */
static int once_without_futex(atomic_int *state, void (*function)(void))
{
    enum { NOT_BEGUN, RUNNING, DONE };
    int not_begun = NOT_BEGUN;
    if (atomic_compare_exchange_strong(state, &not_begun, RUNNING)) {
        function();
        *state = DONE;
    }
    while (!(*state & DONE))
        continue;
    return 0;
}

/* The wall clock is read without a system call. */
static int read_wall_clock_only(clockid_t clock, struct timespec *now)
{
    *now = (struct timespec){0};
    return clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC_RAW
               ? BENEATH(clock_gettime)(clock, now)
               : (int)refuse();
}

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#define OLD_OR_NEW(old, new) SYS_##old
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#define OLD_OR_NEW(old, new) SYS_##new
#endif

/* Each function that our libraries import and that enters the kernel. */
static const struct libc_call {
    const char *name;
    long number;
    void *stand_in; /* if it is not `refuse` */
} libc_calls[] = {
    {"access", OLD_OR_NEW(access, faccessat), NULL},
    {"clock_gettime", SYS_clock_gettime, (void *)read_wall_clock_only},
    {"close", SYS_close, NULL},
    {"fcntl", SYS_fcntl, NULL},
    {"fstat", SYS_fstat, NULL},
    {"fstat", SYS_newfstatat, NULL},
    {"ftruncate", SYS_ftruncate, NULL},
    {"futimens", SYS_utimensat, NULL},
    {"getcwd", SYS_getcwd, (void *)refuse_with_zero},
    {"getpid", SYS_getpid, (void *)recall_pid},
    {"getppid", SYS_getppid, NULL},
    {"getrlimit", SYS_prlimit64, NULL},
    {"getrusage", SYS_getrusage, NULL},
    {"isatty", SYS_ioctl, (void *)refuse_with_zero},
    {"kill", SYS_kill, NULL},
    {"madvise", SYS_madvise, NULL},
    {"mmap", SYS_mmap, NULL},
    {"mprotect", SYS_mprotect, (void *)protect_if_possible},
    {"munmap", SYS_munmap, NULL},
    {"nanosleep", SYS_clock_nanosleep, NULL},
    {"open", SYS_openat, NULL},
    {"poll", OLD_OR_NEW(poll, ppoll), NULL},
    {"prctl", SYS_prctl, NULL},
    {"pread", SYS_pread64, NULL},
    {"pthread_create", SYS_clone, NULL},
    {"pthread_once", SYS_futex, (void *)once_without_futex},
    {"pthread_sigmask", SYS_rt_sigprocmask, NULL},
    {"raise", SYS_tgkill, NULL},
    {"read", SYS_read, NULL},
    {"readlink", OLD_OR_NEW(readlink, readlinkat), NULL},
    {"realpath", OLD_OR_NEW(readlink, readlinkat), (void *)refuse_with_zero},
    {"rename", OLD_OR_NEW(rename, renameat), NULL},
    {"sigpending", SYS_rt_sigpending, NULL},
    {"sigprocmask", SYS_rt_sigprocmask, NULL},
    {"sigtimedwait", SYS_rt_sigtimedwait, NULL},
    {"stat", SYS_newfstatat, NULL},
    {"uname", SYS_uname, NULL},
    {"unlink", OLD_OR_NEW(unlink, unlinkat), NULL},
    {"write", SYS_write, NULL},
};

static void *choose_stand_in(const tl_import *import, TL_UNUSED void *unused)
{
    if (strcmp(import->name, "syscall") == 0)
        return (void *)syscall_if_allowed;
    for (const struct libc_call *call = libc_calls; call < libc_calls + TL_COUNT(libc_calls);
         call++)
        if (!tl_filter_allows(call->number) && strcmp(call->name, import->name) == 0)
            return call->stand_in ? call->stand_in : (void *)refuse;
    return NULL;
}

bool tl_filter_allows_recording(void)
{
    static const long at_start[] = {
        SYS_clock_gettime, SYS_faccessat,      SYS_fcntl,        SYS_futex,
        SYS_getcwd,        SYS_getpid,         SYS_getppid,      SYS_gettid,
        SYS_madvise,       SYS_mremap,         SYS_prctl,        SYS_prlimit64,
        SYS_rt_sigaction,  SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
        SYS_timer_create,  SYS_timer_settime,  SYS_utimensat,    OLD_OR_NEW(readlink, readlinkat)};
    for (size_t i = 0; i < TL_COUNT(at_start); i++)
        if (verdicts[at_start[i]] == FATAL)
            return false;
    return tl_filter_allows(SYS_openat) && tl_filter_allows(SYS_ftruncate);
}

static int judge_call(const struct sock_fprog *program, struct seccomp_data call)
{
    call.arch = OWN_ARCH;
    uint32_t action = tl_filter_program_run(program, &call) & SECCOMP_RET_ACTION;
    if (action > SECCOMP_RET_ERRNO) /* it is allowed, logged or handed to a supervisor */
        return ALLOWED;
    return action == SECCOMP_RET_ERRNO ? REFUSED : FATAL;
}

/* A filter may look at the arguments, so those that filters care about are tried as we use them. */
static int judge(const struct sock_fprog *program, int number)
{
    static const struct seccomp_data uses[] = {
        {SYS_fcntl, .args = {STDERR_FILENO, F_GETFD}},
        {SYS_fcntl, .args = {STDERR_FILENO, F_DUPFD_CLOEXEC}},
        {SYS_madvise, .args = {0, 0, MADV_DONTNEED}},
        {SYS_madvise, .args = {0, 0, TL_MADV_POPULATE_WRITE}},
        {SYS_mmap, .args = {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINT32_MAX}},
        {SYS_mprotect, .args = {0, 0, PROT_NONE}},
        {SYS_mprotect, .args = {0, 0, PROT_READ | PROT_WRITE}},
        {SYS_mremap, .args = {0, 0, 0, MREMAP_MAYMOVE}},
        {SYS_openat, .args = {(uint32_t)AT_FDCWD, 0, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC}},
        {SYS_prctl, .args = {PR_GET_SECCOMP}},
        {SYS_prctl, .args = {PR_GET_NO_NEW_PRIVS}},
        {SYS_clock_gettime, .args = {CLOCK_THREAD_CPUTIME_ID}},
        {SYS_write, .args = {STDERR_FILENO}},
    };
    int verdict = ALLOWED;
    bool is_listed = false;
    for (const struct seccomp_data *use = uses; use < uses + TL_COUNT(uses); use++) {
        if (use->nr == number) {
            int now = judge_call(program, *use);
            verdict = TL_MAX(verdict, now);
            is_listed = true;
        }
    }
    return is_listed ? verdict : judge_call(program, (struct seccomp_data){.nr = number});
}

/* Without one of these, a recording goes on but may lose stacks, locks or samples. */
static void note_forbidden_call(void)
{
    static const struct libc_call needed[] = {{"mmap", SYS_mmap, NULL},
                                              {"mremap", SYS_mremap, NULL},
                                              {"rt_sigprocmask", SYS_rt_sigprocmask, NULL},
                                              {"rt_sigreturn", SYS_rt_sigreturn, NULL}};
    const tl_handover *handover = tl_handover_find();
    for (size_t i = 0; handover && i < TL_COUNT(needed); i++) {
        if (!tl_filter_allows(needed[i].number)) {
            strcpy(handover->process->forbidden_call, needed[i].name);
            return;
        }
    }
}

/* The imports are rewritten last, as the steps before that make calls of their own. */
TL_NOINLINE static void before_filter(const struct sock_fprog *program)
{
    TL_KEEP_ERRNO;
    if (!program || !program->filter) /* libseccomp asks in this way which flags there are */
        return;
    pid_before_filter = getpid();
    for (int number = 0; number < CALL_COUNT; number++) {
        int verdict = judge(program, number);
        if (verdict > verdicts[number])
            verdicts[number] = (unsigned char)verdict;
    }
    note_forbidden_call();
    if (!tl_filter_allows(SYS_rt_sigaction) || !tl_filter_allows(SYS_tgkill) ||
        !tl_filter_allows(SYS_gettid) || !tl_filter_allows(SYS_getpid))
        tl_signals_give_back_fatal(); /* a handler could not go on to die of its signal */
    if (tl_sampler_before_filter)
        tl_sampler_before_filter();
    for (size_t i = 0; i < library_count; i++)
        tl_rebind(&libraries[i], choose_stand_in, NULL);
    can_protect = tl_filter_allows(SYS_mprotect);
}

static long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if ((number == SYS_seccomp && a == SECCOMP_SET_MODE_FILTER) ||
        (number == SYS_prctl && a == PR_SET_SECCOMP && b == SECCOMP_MODE_FILTER))
        before_filter((const struct sock_fprog *)c);
    return tl_sampler_syscall ? tl_sampler_syscall(number, a, b, c, d, e, f)
                              : next_syscall()(number, a, b, c, d, e, f);
}

static void *choose_hook(const tl_import *import, TL_UNUSED void *unused)
{
    bool is_libcs =
        !import->is_own && (!import->target || import->target == (void *)next_syscall() ||
                            import->target == (void *)tl_sampler_syscall);
    return is_libcs && strcmp(import->name, "syscall") == 0 ? (void *)hook_syscall : NULL;
}

TL_NOINLINE static void hook_caller(const void *address)
{
    tl_object found;
    const ElfW(Ehdr) *header =
        tl_object_find((uintptr_t)address, &found) ? (const void *)found.start : NULL;
    if (header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0)
        tl_rebind(&(tl_elf_object){.dlpi_addr = found.bias,
                                   .dlpi_phdr = (const void *)(found.start + header->e_phoff),
                                   .dlpi_phnum = header->e_phnum},
                  choose_hook, NULL);
}

static __typeof__(prctl) *next_prctl(void)
{
    return BENEATH(prctl);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
TL_SHARED __attribute__((weak)) int prctl(int option, ...)
{
    va_list list;
    unsigned long rest[4];
    va_start(list, option);
    for (size_t i = 0; i < TL_COUNT(rest); i++)
        rest[i] = va_arg(list, unsigned long);
    va_end(list);
    if (option == PR_SET_NO_NEW_PRIVS)
        hook_caller(__builtin_return_address(0));
    else if (option == PR_SET_SECCOMP && (int)rest[0] == SECCOMP_MODE_FILTER)
        before_filter((const struct sock_fprog *)rest[1]);
    return next_prctl()(option, rest[0], rest[1], rest[2], rest[3]);
}

static bool list_library(const tl_elf_object *object, TL_UNUSED void *unused)
{
    const char *name = object->dlpi_name ? tl_base_name(object->dlpi_name) : "";
    for (size_t i = 0; i < MOST_LIBRARIES && library_count < MOST_LIBRARIES; i++)
        if (tl_starts_with(name, library_names[i]))
            libraries[library_count++] = (tl_elf_object){.dlpi_addr = object->dlpi_addr,
                                                         .dlpi_phdr = object->dlpi_phdr,
                                                         .dlpi_phnum = object->dlpi_phnum};
    return false;
}

/* dlsym is not safe after fork, or in a signal handler. */
__attribute__((constructor(101))) static void find_libraries(void)
{
    TL_KEEP_ERRNO;
    next_syscall();
    next_prctl();
    tl_objects_each(list_library, NULL);
}
