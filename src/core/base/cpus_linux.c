#include "core/base/cpus.h"

#include "core/base/file.h"
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(tl_cpus) == sizeof(cpu_set_t), "both are the kernel's mask of bits");

int tl_cpus_allowed(tl_cpus *cpus)
{
    *cpus = (tl_cpus){0};
    return sched_getaffinity(0, sizeof *cpus, (cpu_set_t *)cpus) == 0 ? 0 : -errno;
}

int tl_cpus_confine(const tl_cpus *cpus)
{
    return sched_setaffinity(0, sizeof *cpus, (const cpu_set_t *)cpus) == 0 ? 0 : -errno;
}

int tl_cpus_stay_here(void)
{
    tl_cpus here = {0};
    int cpu = sched_getcpu();
    if (cpu < 0 || cpu >= TL_MOST_CPUS)
        return -EINVAL;
    here.words[cpu / 64] = (uint64_t)1 << cpu % 64;
    return tl_cpus_confine(&here);
}

/* After its total, /proc/stat has a line for each: "cpuN user nice system idle iowait". */
double tl_cpus_idle_ns(const tl_cpus *cpus)
{
    enum { IDLE_FIELD = 4, IOWAIT_FIELD = 5, LARGEST_FILE = 1 << 20 };
    static const char prefix[] = "\ncpu";
    tl_text text = {0};
    double ticks = 0;
    const char *line = tl_file_read("/proc/stat", LARGEST_FILE, &text) ? "" : tl_text_string(&text);
    for (char *end = NULL; (line = strstr(line, prefix)); line = end) {
        unsigned long cpu = strtoul(line + strlen(prefix), &end, 10);
        for (int field = 1; field <= IOWAIT_FIELD; field++) {
            double value = (double)strtoull(end, &end, 10);
            if (field >= IDLE_FIELD && cpu < TL_MOST_CPUS && tl_cpus_have(cpus, cpu))
                ticks += value;
        }
    }
    tl_text_free(&text);
    return ticks > 0 ? ticks * 1e9 / (double)sysconf(_SC_CLK_TCK) : NAN;
}
