/* Both sources raise their signal only on the way back to user space, never while the thread waits
 * in a system call. So no call of the program's is cut short with EINTR. */
#include "runtime/preload/sampler/clock.h"

#include "core/base/local.h"
#include "core/base/memory.h"
#include "core/base/monotonic.h"
#include "runtime/journal/journal.h"
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static TL_THREAD_LOCAL void *page;
static TL_THREAD_LOCAL int timer_plus_one;
static TL_THREAD_LOCAL volatile uint64_t later_period; /* until the first tick */
static char cookie;

/* The mapping keeps the event alive, so the program never sees a descriptor of ours. Neither fork
 * nor exec passes the mapping on. Many seccomp filters kill for perf_event_open, systemd's among
 * them, so it is not tried under any. */
static bool start_event(uint64_t period, int tid)
{
    if (syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) != 0)
        return false;
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = period,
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
    if (page && fcntl(fd, F_SETFL, O_ASYNC) != 0)
        tl_ticks_stop();
    syscall(SYS_close, fd);
    return page;
}

#ifndef sigev_notify_thread_id /* glibc has the member, but long lacked its name */
#define sigev_notify_thread_id _sigev_un._tid
#endif

static struct timespec span_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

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
                   &(struct itimerspec){span_of(period), span_of(first)}, NULL) == 0;
}

tl_tick_source tl_ticks_start(uint64_t period, bool try_perf)
{
    TL_KEEP_ERRNO;
    int tid = (int)syscall(SYS_gettid);
    page = NULL; /* in a forked child, these were the parent's */
    timer_plus_one = 0;
    /* A random start gives a thread that lives for less than a period its fair chance. */
    uint64_t first = 1 + (tl_mix(tl_monotonic_ns(), (uint64_t)tid) >> 16) % period;
    later_period = period;
    if (try_perf && start_event(first, tid))
        return TL_PERF_TICKS;
    later_period = 0;
    return start_timer(first, period, tid) ? TL_TIMER_TICKS : TL_NO_TICKS;
}

void tl_ticks_stop(void)
{
    TL_KEEP_ERRNO;
    later_period = 0;
    TL_BARRIER();
    tl_unmap(page, (size_t)getpagesize());
    if (timer_plus_one)
        syscall(SYS_timer_delete, timer_plus_one - 1);
    page = NULL;
    timer_plus_one = 0;
}

/* Changing an event's period takes its descriptor, so it is replaced. */
void tl_ticks_settle(void)
{
    uint64_t period = __atomic_exchange_n(&later_period, 0, __ATOMIC_RELAXED);
    if (!period)
        return;
    int tid = (int)syscall(SYS_gettid);
    tl_ticks_stop();
    if (!start_event(period, tid))
        start_timer(period, period, tid);
}

uint64_t tl_ticks_in(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &cookie)
        return 1 + (uint64_t)info->si_overrun; /* timers are only looked at on the kernel's tick */
    if (info->si_code == POLL_IN)
        tl_ticks_settle();
    return info->si_code == POLL_IN;
}
