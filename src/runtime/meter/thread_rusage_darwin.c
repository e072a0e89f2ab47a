/* xnu tells a thread's times, but its faults and switches only as part of the process's. */
#include "core/base/proc_darwin.h"
#include "core/base/self.h"
#include "runtime/meter/catalog.h"
#include "runtime/meter/rusage.h"

static struct timeval timeval_of(uint64_t ns)
{
    return (struct timeval){(time_t)(ns / 1000000000), (suseconds_t)(ns % 1000000000 / 1000)};
}

unsigned tl_rusage_of_thread(struct rusage *usage)
{
    const unsigned times = 1U << TL_USER_TIME | 1U << TL_SYSTEM_TIME;
    unsigned known = 0;
    if (getrusage(RUSAGE_SELF, usage) == 0)
        known = tl_self_is_threaded() ? 1U << TL_MAX_RSS : ~times;
    struct proc_threadinfo info;
    if (!tl_thread_info(tl_thread_id(), &info))
        return known;
    usage->ru_utime = timeval_of(info.pth_user_time);
    usage->ru_stime = timeval_of(info.pth_system_time);
    return known | times;
}

const char *tl_rusage_lapse(void)
{
    return "the meter was read on another thread, or this is a count of faults or switches, which "
           "macOS keeps only for a whole process; use TALLY_ALL_THREADS";
}
