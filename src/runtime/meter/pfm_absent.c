/* Stands in for pfm.c where libpfm4's header is not installed. */
#include "runtime/meter/pfm.h"

static int absent(tally_error *err)
{
    return tl_fail(err, ENOTSUP,
                   "tally was built without libpfm4; install libpfm4-dev and build it again");
}

bool tl_pfm_encode(TL_UNUSED const char *name, TL_UNUSED tl_metric *metric, tally_error *err)
{
    (void)absent(err);
    return false;
}

int tl_pfm_each_event(TL_UNUSED void (*visit)(const char *name, const char *meaning, void *ctx),
                      TL_UNUSED void *ctx, tally_error *err)
{
    return absent(err);
}
