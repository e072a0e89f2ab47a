/* Both sources raise their signal only on the way back to user space, never while the thread waits
 * in a system call. So no call of the program's is cut short with EINTR.
 *
 * A perf event's signals queue while they are blocked, and once the user's queue is full the kernel
 * sends SIGIO, which kills. So an event is allowed only so many, and is replaced halfway there. */
#include "runtime/preload/sampler/clock.h"

#include "core/base/local.h"
#include "core/base/memory.h"
#include "core/base/monotonic.h"
#include "runtime/journal/journal.h"
#include "runtime/preload/sampler/signals.h"
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FEWEST_QUEUED = 64, MOST_QUEUED = 1 << 16, SHARE_OF_QUEUE = 8 };

static TL_THREAD_LOCAL void *page;
static TL_THREAD_LOCAL int timer_plus_one;
static TL_THREAD_LOCAL volatile unsigned ticks_until_renewal;
static uint64_t usual_period;
static unsigned most_queued;
static char cookie;

/* The mapping keeps the event alive, so the program never sees a descriptor of ours. Neither fork
 * nor exec passes the mapping on. Many seccomp filters kill for perf_event_open, systemd's among
 * them, so it is not tried under any. A `most_ticks` of 0 sets no limit. */
static bool start_event(uint64_t period, int tid, unsigned most_ticks)
{
    if (syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) != 0)
        return false;
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = period,
                                   .disabled = most_ticks > 0,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    bool aimed = fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) == 0 &&
                 fcntl(fd, F_SETSIG, TL_TICK) == 0;
    void *mapped =
        aimed ? mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
    page = mapped == MAP_FAILED ? NULL : mapped;
    if (page &&
        (fcntl(fd, F_SETFL, O_ASYNC) != 0 ||
         (most_ticks && syscall(SYS_ioctl, fd, PERF_EVENT_IOC_REFRESH, (long)most_ticks) != 0)))
        tl_ticks_stop();
    syscall(SYS_close, fd);
    return page;
}

#ifndef sigev_notify_thread_id /* glibc has the member, but long lacked its name */
#define sigev_notify_thread_id _sigev_un._tid
#endif

static bool start_timer(uint64_t first, uint64_t period, int tid)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TL_TICK, .sigev_value.sival_ptr = &cookie};
    event.sigev_notify_thread_id = tid;
    int timer;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    timer_plus_one = timer + 1;
    return syscall(SYS_timer_settime, timer, 0,
                   &(struct itimerspec){tl_timespec_of(period), tl_timespec_of(first)}, NULL) == 0;
}

tl_tick_source tl_ticks_start(uint64_t period, bool try_perf)
{
    TL_KEEP_ERRNO;
    int tid = (int)syscall(SYS_gettid);
    /* A random start gives a thread that lives for less than a period its fair chance. */
    uint64_t first = 1 + (tl_mix(tl_monotonic_ns(), (uint64_t)tid) >> 16) % period;
    if (!usual_period) {
        struct rlimit queue = {0};
        getrlimit(RLIMIT_SIGPENDING, &queue);
        most_queued = (unsigned)TL_MIN(queue.rlim_cur / SHARE_OF_QUEUE, MOST_QUEUED);
        usual_period = period;
    }
    ticks_until_renewal = 1;
    if (try_perf && most_queued >= FEWEST_QUEUED && start_event(first, tid, FEWEST_QUEUED))
        return TL_PERF_TICKS;
    ticks_until_renewal = 0;
    return start_timer(first, period, tid) ? TL_TIMER_TICKS : TL_NO_TICKS;
}

void tl_ticks_forget(void)
{
    ticks_until_renewal = 0;
    page = NULL;
    timer_plus_one = 0;
}

void tl_ticks_stop(void)
{
    TL_KEEP_ERRNO;
    ticks_until_renewal = 0;
    TL_BARRIER();
    tl_unmap(page, (size_t)getpagesize());
    if (timer_plus_one)
        syscall(SYS_timer_delete, timer_plus_one - 1);
    tl_ticks_forget();
}

/* Changing an event's period or its limit takes its descriptor, so it is replaced. */
static void replace_event(unsigned most_ticks)
{
    int tid = (int)syscall(SYS_gettid);
    tl_ticks_stop();
    if (start_event(usual_period, tid, most_ticks))
        ticks_until_renewal = most_ticks / 2;
    else
        start_timer(usual_period, usual_period, tid);
}

void tl_ticks_settle(void)
{
    if (__atomic_exchange_n(&ticks_until_renewal, 0, __ATOMIC_RELAXED))
        replace_event(0);
}

static bool is_from_event(const siginfo_t *info)
{
    return info->si_code == POLL_IN || info->si_code == POLL_HUP;
}

uint64_t tl_ticks_in(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &cookie)
        return 1 + (uint64_t)info->si_overrun; /* timers are only looked at on the kernel's tick */
    return is_from_event(info);
}

void tl_ticks_renew(const siginfo_t *info)
{
    if (is_from_event(info) && ticks_until_renewal && !--ticks_until_renewal)
        replace_event(most_queued);
}
