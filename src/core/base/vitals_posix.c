/* POSIX tells a thread of itself alone. */
#include "core/base/compiler.h"
#include "core/base/monotonic.h"
#include "core/base/thread.h"
#include "core/base/vitals.h"
#include <math.h>
#include <sys/resource.h>

tl_thread_vitals tl_thread_vitals_of(TL_UNUSED int id)
{
    return (tl_thread_vitals){"", NULL, NAN, NAN};
}

double tl_thread_age(TL_UNUSED int id)
{
    return NAN;
}

void tl_threads_each(TL_UNUSED void (*visit)(int id, void *ctx), TL_UNUSED void *ctx)
{
}

uint64_t tl_thread_cpu_ns(int id)
{
    return id == tl_thread_id() ? tl_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
}

uint64_t tl_process_cpu_ns(void)
{
    return tl_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

tl_resident tl_process_resident(void)
{
    struct rusage usage;
    bool known = getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > 0;
    return (tl_resident){NAN, known ? (double)usage.ru_maxrss * TL_MAX_RSS_UNIT : NAN};
}
