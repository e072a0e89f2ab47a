#include "core/base/cpus.h"

#include <errno.h>
#include <sched.h>

int tl_cpus_allowed(tl_cpus *cpus)
{
    cpu_set_t set;
    *cpus = (tl_cpus){0};
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        return -errno;
    for (size_t cpu = 0; cpu < TL_MOST_CPUS; cpu++)
        cpus->words[cpu / 64] |= (uint64_t)(CPU_ISSET(cpu, &set) != 0) << cpu % 64;
    return 0;
}

int tl_cpus_confine(const tl_cpus *cpus)
{
    cpu_set_t set = {0};
    for (size_t cpu = 0; cpu < TL_MOST_CPUS; cpu++)
        if (tl_cpus_have(cpus, cpu))
            CPU_SET(cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0 ? 0 : -errno;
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
