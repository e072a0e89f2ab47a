/* The kernel's clocks, counts and process information. */
#include "fake_mac.h"
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <libproc.h>
#include <mach/mach_time.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/event.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AT_BIRTH = 1000, BY_ANY_CHILD = 5000000, LIST_THREAD_IDS = 28, MOST_THREADS = 256 };

/* Threads are numbered across the machine in 64 bits, so the high ones matter. */
static const uint64_t FIRST_THREAD = (uint64_t)5 << 32;

static _Thread_local __attribute__((tls_model("initial-exec"))) uint64_t thread_work;
static _Atomic uint64_t process_work, spent;

static int refuse(int code)
{
    errno = code;
    return -1;
}

bool fake_mac_is(const char *word)
{
    const char *words = getenv("FAKE_MAC");
    return words && strstr(words, word);
}

void fake_mac_work(uint64_t instructions)
{
    thread_work += instructions;
    process_work += instructions;
}

uint64_t fake_mac_user_instructions(void)
{
    return AT_BIRTH + thread_work;
}

void fake_mac_spend(uint64_t ticks)
{
    spent += ticks;
}

static void start_afresh(void)
{
    thread_work = 0;
    process_work = 0;
    spent = 0;
}

__attribute__((constructor)) static void boot(void)
{
    pthread_atfork(NULL, NULL, start_afresh);
}

static uint64_t with_kernel(uint64_t work)
{
    return fake_mac_is("vm") ? 0 : (AT_BIRTH + work) * 11 / 10;
}

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t kernel_ticks(uint64_t ns)
{
    return fake_mac_is("intel") ? ns : ns * 3 / 125;
}

int mach_timebase_info(mach_timebase_info_data_t *base)
{
    bool in_ns = fake_mac_is("intel") || fake_mac_is("rosetta");
    *base = (mach_timebase_info_data_t){in_ns ? 1 : 125, in_ns ? 1 : 3};
    return KERN_SUCCESS;
}

uint64_t mach_absolute_time(void)
{
    uint64_t ns = read_ns(CLOCK_MONOTONIC);
    return fake_mac_is("rosetta") ? ns : kernel_ticks(ns);
}

static int copy_out(void *to, size_t *room, const void *from, size_t size)
{
    if (*room < size)
        return refuse(ENOMEM);
    memcpy(to, from, *room = size);
    return 0;
}

int sysctlbyname(const char *name, void *value, size_t *size, void *new_value, size_t new_size)
{
    if (new_value || new_size)
        return refuse(EPERM);
    if (!strcmp(name, "hw.tbfrequency"))
        return copy_out(value, size, &(uint64_t){kernel_ticks(1000000000)}, sizeof(uint64_t));
    if (!strcmp(name, "machdep.cpu.brand_string"))
        return copy_out(value, size, "Apple M1", sizeof "Apple M1");
    if (!strcmp(name, "sysctl.proc_translated"))
        return copy_out(value, size, &(int){fake_mac_is("rosetta")}, sizeof(int));
    if (!strcmp(name, "kern.hv_vmm_present"))
        return copy_out(value, size, &(int){fake_mac_is("vm")}, sizeof(int));
    return refuse(ENOENT);
}

int thread_selfcounts(uint32_t kind, void *counts, size_t size)
{
    uint64_t pair[2] = {with_kernel(thread_work), 2 * with_kernel(thread_work)};
    if (kind != 1 || fake_mac_is("old"))
        return refuse(ENOTSUP);
    memcpy(counts, pair, size < sizeof pair ? size : sizeof pair);
    return 0;
}

static pid_t watched;

int kqueue(void)
{
    return dup(STDERR_FILENO);
}

/* A "parent" forks and then calls exec, which wipes its ri_child_ times. The fork is told once. */
int kevent(int queue, const struct kevent *changes, int change_count, struct kevent *events,
           int room, const struct timespec *timeout)
{
    if (queue < 0 || (room && !timeout))
        return refuse(EBADF);
    if (change_count && changes->filter == EVFILT_PROC && changes->fflags & NOTE_FORK)
        watched = (pid_t)changes->ident;
    siginfo_t end = {0};
    if (!room || !watched || !fake_mac_is("parent") ||
        waitid(P_PID, (id_t)watched, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid)
        return 0;
    *events = (struct kevent){(uintptr_t)watched, EVFILT_PROC, .fflags = NOTE_FORK};
    watched = 0;
    return 1;
}

/* A child does all its work as it ends, and can be asked about until it has been waited for. */
int proc_pid_rusage(int pid, int flavour, rusage_info_t *usage)
{
    siginfo_t end = {0};
    struct rusage_info_v4 info = {0};
    if (flavour != RUSAGE_INFO_V4)
        return refuse(EINVAL);
    if (pid == getpid()) {
        uint64_t ticks = spent;
        ticks += fake_mac_is("still") ? 4 : kernel_ticks(read_ns(CLOCK_PROCESS_CPUTIME_ID));
        info.ri_system_time = ticks / 4;
        info.ri_user_time = ticks - ticks / 4;
        info.ri_instructions = with_kernel(process_work);
    } else if (waitid(P_PID, (id_t)pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0) {
        info.ri_proc_exit_abstime = end.si_pid ? mach_absolute_time() : 0;
        info.ri_instructions = with_kernel(end.si_pid ? BY_ANY_CHILD : 0);
    } else {
        return refuse(ESRCH);
    }
    info.ri_cycles = 2 * info.ri_instructions;
    memcpy((void *)usage, &info, sizeof info);
    return 0;
}

int pthread_threadid_np(void *thread, uint64_t *number)
{
    *number = FIRST_THREAD + (uint64_t)gettid();
    return thread ? ESRCH : 0;
}

static bool read_proc(char text[static 512], int thread, const char *file)
{
    snprintf(text, 512, "/proc/self/task/%d/%s", thread, file);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, 511);
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
    return length > 0;
}

/* opendir would allocate. */
static size_t list_threads(uint64_t numbers[MOST_THREADS])
{
    _Alignas(struct dirent64) char entries[MOST_THREADS * 32];
    size_t count = 0;
    int fd = open("/proc/self/task", O_RDONLY | O_CLOEXEC);
    ssize_t length = getdents64(fd, entries, sizeof entries);
    for (ssize_t at = 0; at < length && count < MOST_THREADS;) {
        const struct dirent64 *entry = (const void *)(entries + at);
        if (entry->d_name[0] != '.')
            numbers[count++] = FIRST_THREAD + strtoull(entry->d_name, NULL, 10);
        at += entry->d_reclen;
    }
    close(fd);
    return count;
}

/* Its times are in nanoseconds, rounded down to microseconds. */
static bool describe_thread(uint64_t number, struct proc_threadinfo *info)
{
    char text[512];
    int thread = (int)(number - FIRST_THREAD);
    if (number >> 32 != FIRST_THREAD >> 32 || !read_proc(text, thread, "stat"))
        return false;
    const char *name = strchr(text, '(') + 1, *end = strrchr(text, ')');
    clockid_t its_clock = (clockid_t)(~(unsigned)thread << 3 | 6);
    *info = (struct proc_threadinfo){.pth_user_time = read_ns(its_clock) / 1000 * 1000,
                                     .pth_run_state =
                                         end[2] == 'R' ? TH_STATE_RUNNING : TH_STATE_WAITING};
    memcpy(info->pth_name, name, (size_t)(end - name));
    return true;
}

/* Failure is 0 here, with errno. */
int proc_pidinfo(int pid, int flavour, uint64_t argument, void *info, int size)
{
    uint64_t numbers[MOST_THREADS];
    size_t room = (size_t)size, count = list_threads(numbers);
    struct proc_taskinfo task = {.pti_resident_size = 1 << 20, .pti_threadnum = (int32_t)count};
    struct proc_threadinfo thread;
    int status = refuse(pid == getpid() ? EINVAL : ESRCH);
    if (flavour == PROC_PIDTASKINFO)
        status = copy_out(info, &room, &task, sizeof task);
    else if (flavour == LIST_THREAD_IDS)
        status = copy_out(info, &room, numbers, count * sizeof *numbers);
    else if (flavour == PROC_PIDTHREADID64INFO)
        status = describe_thread(argument, &thread) ? copy_out(info, &room, &thread, sizeof thread)
                                                    : refuse(ESRCH);
    return status == 0 && pid == getpid() ? (int)room : 0;
}

int proc_pidpath(int pid, void *path, uint32_t size)
{
    ssize_t length = pid == getpid() ? readlink("/proc/self/exe", path, size - 1) : -1;
    return length > 0 ? (int)length : 0;
}

/* There is no RUSAGE_THREAD, and ru_maxrss is in bytes. */
int getrusage(__rusage_who_t who, struct rusage *usage)
{
    if (who == RUSAGE_THREAD || FAKE_NEXT(getrusage)(who, usage) != 0)
        return refuse(EINVAL);
    usage->ru_maxrss *= 1024;
    return 0;
}

pid_t wait4(pid_t pid, int *stat_loc, int options, struct rusage *usage)
{
    pid_t ended = FAKE_NEXT(wait4)(pid, stat_loc, options, usage);
    if (ended > 0 && usage)
        usage->ru_maxrss *= 1024;
    return ended;
}
