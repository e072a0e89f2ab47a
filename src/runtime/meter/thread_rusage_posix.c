#include "runtime/meter/catalog.h"
#include "runtime/meter/rusage.h"

#ifdef RUSAGE_THREAD

unsigned tl_rusage_of_thread(struct rusage *usage)
{
    return getrusage(RUSAGE_THREAD, usage) == 0 ? ~0U : 0;
}

const char *tl_rusage_lapse(void)
{
    return "getrusage cannot see the thread that opened the meter from here; read it on that "
           "thread, or use TALLY_ALL_THREADS";
}

#else

unsigned tl_rusage_of_thread(struct rusage *usage)
{
    return getrusage(RUSAGE_SELF, usage) == 0 ? 1U << TL_MAX_RSS : 0;
}

const char *tl_rusage_lapse(void)
{
    return "getrusage for one thread is unsupported on this system; use TALLY_ALL_THREADS";
}

#endif
