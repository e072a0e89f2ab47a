/* Stands in for pfm.c away from Linux, and where libpfm4's header is not installed. */
#include "runtime/meter/pfm.h"
#include "runtime/meter/pmu.h"

int tl_pfm_each_event(TL_UNUSED void (*visit)(const char *name, const char *meaning, void *ctx),
                      TL_UNUSED void *ctx, tally_error *err)
{
    if (!TL_ON_LINUX)
        return tl_fail(err, ENOTSUP, TL_NO_OWN_EVENTS);
    return tl_fail(err, ENOTSUP,
                   "tally was built without libpfm4; install libpfm4-dev and build it again");
}

bool tl_pfm_encode(TL_UNUSED const char *name, TL_UNUSED tl_metric *metric, tally_error *err)
{
    return tl_pfm_each_event(NULL, NULL, err) == 0;
}
