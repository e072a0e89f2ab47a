#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/proc_linux.h"
#include "core/base/sandbox.h"
#include "core/base/strings.h"
#include "core/base/vitals.h"
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static double number_after(const char *status, const char *key)
{
    const char *value = tl_past(status, key);
    return value ? (double)strtoull(value, NULL, 10) : NAN;
}

static const char *state_of(const char *status)
{
    const char *letter = tl_past(status, "\nState:\t");
    switch (letter ? *letter : 0) {
    case 'R':
        return "running";
    case 'S':
        return "sleeping";
    case 'D':
        return "disk wait";
    case 'T':
    case 't':
        return "stopped";
    case 'Z':
        return "ended";
    default:
        return NULL;
    }
}

/* The kernel's name for a thread's CPU clock, which pthread_getcpuclockid gives only for a thread
 * that is sure to be alive. */
static clockid_t clock_of(int id)
{
    enum { SCHEDULER_TIME = 2, PER_THREAD = 4 };
    return (clockid_t)(~(unsigned)id << 3 | SCHEDULER_TIME | PER_THREAD);
}

/* The start is known to the kernel's tick, which is too coarse for a young thread. */
double tl_thread_age(int id)
{
    enum { FEWEST_TICKS = 10 };
    char path[64], stat[1024];
    tl_format(path, sizeof path, "/proc/self/task/%d/stat", id);
    tl_file_read_line(path, stat, sizeof stat);
    const char *field = tl_proc_field(stat, TL_PROC_START);
    double tick = 1e9 / (double)sysconf(_SC_CLK_TCK);
    double start = field ? ((double)strtoull(field, NULL, 10) + 0.5) * tick : NAN;
    double age = (double)tl_clock_ns(CLOCK_BOOTTIME) - start;
    return age > FEWEST_TICKS * tick ? age : NAN;
}

tl_thread_vitals tl_thread_vitals_of(int id)
{
    char path[64], status[4096];
    tl_format(path, sizeof path, "/proc/self/task/%d/status", id);
    tl_file_read_line(path, status, sizeof status);
    tl_thread_vitals vitals = {"", state_of(status),
                               number_after(status, "\nvoluntary_ctxt_switches:"),
                               number_after(status, "\nnonvoluntary_ctxt_switches:")};
    tl_format(path, sizeof path, "/proc/self/task/%d/comm", id);
    tl_file_read_line(path, vitals.name, sizeof vitals.name);
    return vitals;
}

void tl_threads_each(void (*visit)(int id, void *ctx), void *ctx)
{
    if (tl_sandbox_is_new())
        return;
    for (tl_directory task = {.path = "/proc/self/task"}; tl_directory_next(&task);)
        visit((int)strtol(task.name, NULL, 10), ctx);
}

uint64_t tl_thread_cpu_ns(int id)
{
    return tl_clock_ns(clock_of(id));
}

uint64_t tl_process_cpu_ns(void)
{
    return tl_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

tl_resident tl_process_resident(void)
{
    char status[4096];
    tl_file_read_line("/proc/thread-self/status", status, sizeof status);
    return (tl_resident){1024 * number_after(status, "\nVmRSS:"),
                         1024 * number_after(status, "\nVmHWM:")};
}
