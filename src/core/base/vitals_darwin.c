#include "core/base/memory.h"
#include "core/base/monotonic.h"
#include "core/base/proc_darwin.h"
#include "core/base/vitals.h"
#include <mach/mach_time.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <unistd.h>

/* A flavour of proc_pidinfo that only xnu's private header names. */
enum { LIST_THREAD_IDS = 28 };

static const char *state_of(const struct proc_threadinfo *info)
{
    switch (info->pth_run_state) {
    case TH_STATE_RUNNING:
        return "running";
    case TH_STATE_WAITING:
        return "sleeping";
    case TH_STATE_UNINTERRUPTIBLE:
        return "disk wait";
    case TH_STATE_STOPPED:
    case TH_STATE_HALTED:
        return "stopped";
    default:
        return NULL;
    }
}

/* xnu tells of context switches only for a whole process. */
tl_thread_vitals tl_thread_vitals_of(int id)
{
    tl_thread_vitals vitals = {"", NULL, NAN, NAN};
    struct proc_threadinfo info;
    if (tl_thread_info(id, &info)) {
        memcpy(vitals.name, info.pth_name, strnlen(info.pth_name, sizeof vitals.name - 1));
        vitals.state = state_of(&info);
    }
    return vitals;
}

double tl_thread_age(TL_UNUSED int id)
{
    return NAN;
}

void tl_threads_each(void (*visit)(int id, void *ctx), void *ctx)
{
    enum { NEWBORN = 64 };
    struct proc_taskinfo task;
    if (!tl_task_info(&task))
        return;
    size_t size = ((size_t)task.pti_threadnum + NEWBORN) * sizeof(uint64_t);
    uint64_t *numbers = tl_map(size);
    int filled = numbers ? proc_pidinfo(getpid(), LIST_THREAD_IDS, 0, numbers, (int)size) : 0;
    for (int i = 0; i < filled / (int)sizeof *numbers; i++)
        visit(tl_thread_shorten(numbers[i]), ctx);
    tl_unmap(numbers, size);
}

uint64_t tl_thread_cpu_ns(int id)
{
    struct proc_threadinfo info;
    if (id == tl_thread_id())
        return tl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return tl_thread_info(id, &info) ? info.pth_user_time + info.pth_system_time : 0;
}

/* The kernel's ticks are 125/3 ns on an M1. Rosetta tells a program that its own are 1 ns, so
 * mach_timebase_info is only the second choice. */
static uint64_t ask_tick_rate(void)
{
    uint64_t hertz = 0;
    mach_timebase_info_data_t base;
    if (sysctlbyname("hw.tbfrequency", &hertz, &(size_t){sizeof hertz}, NULL, 0) == 0 && hertz)
        return hertz;
    if (mach_timebase_info(&base) != KERN_SUCCESS || !base.numer)
        return 0;
    return UINT64_C(1000000000) * base.denom / base.numer;
}

static uint64_t ns_of_kernel_ticks(uint64_t ticks)
{
    static _Atomic uint64_t known;
    if (!known)
        known = ask_tick_rate();
    uint64_t hertz = known;
    return hertz ? (uint64_t)((unsigned __int128)ticks * 1000000000 / hertz) : 0;
}

/* CLOCK_PROCESS_CPUTIME_ID moves in microseconds here, so it is the fallback. */
uint64_t tl_process_cpu_ns(void)
{
    struct rusage_info_v4 usage;
    uint64_t ns = tl_process_usage(getpid(), &usage)
                      ? ns_of_kernel_ticks(usage.ri_user_time + usage.ri_system_time)
                      : 0;
    return ns ? ns : tl_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

tl_resident tl_process_resident(void)
{
    struct proc_taskinfo task;
    struct rusage usage;
    return (tl_resident){tl_task_info(&task) ? (double)task.pti_resident_size : NAN,
                         getrusage(RUSAGE_SELF, &usage) == 0 ? (double)usage.ru_maxrss : NAN};
}
