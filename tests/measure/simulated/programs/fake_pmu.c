/* Preloaded, this gives a machine hardware counters, or with NO_PMU defined, takes them away. The
 * kernel's software events do the counting: nanoseconds for cycles, and page faults for the rest.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long sysno, ...)
{
    long (*real)(long, ...);
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    long arguments[6];
    va_list list;
    va_start(list, sysno);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    struct perf_event_attr event;
    if (sysno == SYS_perf_event_open) {
        event = *(struct perf_event_attr *)arguments[0];
        arguments[0] = (long)&event;
        if (event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE) {
#ifdef NO_PMU
            errno = ENOENT;
            return -1;
#endif
            int is_cycles = event.type == PERF_TYPE_HARDWARE && !(unsigned)event.config;
            event.config = is_cycles ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
            event.type = PERF_TYPE_SOFTWARE;
        }
    }
    return real(sysno, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}
