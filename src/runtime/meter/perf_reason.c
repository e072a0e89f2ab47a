/* Why the kernel refused an event, and what to do about it. */
#include "core/base/file.h"
#include "core/base/format.h"
#include "runtime/meter/perf_group.h"

static bool has_pmu(void)
{
    tl_event cycles = {.type = PERF_TYPE_HARDWARE, .config = {PERF_COUNT_HW_CPU_CYCLES}};
    int status = tl_event_try(&cycles, TL_ANY_CORE_TYPE);
    return status != -ENOENT && status != -ENODEV && status != -EOPNOTSUPP;
}

static void explain_permission(tl_metric *metric)
{
    char level[16];
    bool known =
        tl_file_read_line("/proc/sys/kernel/perf_event_paranoid", level, sizeof level) == 0;
    /* Debian's and Ubuntu's own levels forbid everything, and CAP_PERFMON does not lift them. */
    enum { FIRST_VENDOR_LEVEL = 3 };
    uint64_t number = 0;
    bool is_vendors = known && tl_parse_u64(level, &number) && number >= FIRST_VENDOR_LEVEL;
    bool kernel = metric->event.privilege >= TL_KERNEL_ONLY;
    tl_metric_lose(metric,
                   "not permitted%s: perf_event_paranoid is %s; run "
                   "`sudo sysctl kernel.perf_event_paranoid=%d`, or grant %s",
                   kernel ? " to count the kernel" : "", known ? level : "unknown", kernel ? 1 : 2,
                   is_vendors ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
}

static const char *reason(const tl_event *event, int code)
{
    switch (code) {
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
        if (tl_event_is_hardware(event) && event->type <= PERF_TYPE_RAW && !has_pmu())
            return "no PMU: this machine has no hardware counters, as in most VMs; use "
                   "exact-instructions, bare metal, or a VM with a virtual PMU";
        return code == EINVAL ? "the kernel cannot count this event for a thread; check its code, "
                                "or choose another from `tally events`"
                              : "this processor has no such event; choose another from "
                                "`tally events`";
    case EPERM:
    case ENOSYS:
        return "perf_event_open is blocked, probably by seccomp; in Docker, add --cap-add PERFMON "
               "or a profile that allows it";
    case -TL_PERF_SANDBOXED:
        return "the program has installed a seccomp filter, which might kill it for opening an "
               "event; start measuring before that";
    case EMFILE:
    case ENFILE:
        return "out of file descriptors: each event takes one for each thread; raise `ulimit -n`";
    case EAGAIN:
    case EBUSY:
    case ENOSPC:
        return "no free counter: other profilers or the NMI watchdog hold them; stop those, or run "
               "`sudo sysctl kernel.nmi_watchdog=0`";
    default:
        return NULL;
    }
}

void tl_perf_explain(tl_metric *metric, int status)
{
    const char *why = reason(&metric->event, -status);
    if (why)
        tl_metric_lose(metric, "%s", why);
    else if (status == -EACCES)
        explain_permission(metric);
    else
        tl_metric_lose(metric, "perf_event_open failed: %s; see `tally doctor`",
                       tl_strerror(-status));
}
