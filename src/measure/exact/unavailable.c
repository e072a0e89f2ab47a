/* launch.h where there is no translator. The build gives the reason. */
#include "core/base/format.h"
#include "measure/exact/launch.h"

#ifndef TL_EXACT_UNAVAILABLE
#define TL_EXACT_UNAVAILABLE "tally was built without its translator"
#endif

static const char reason[] = "exact counts are unavailable: " TL_EXACT_UNAVAILABLE
                             "; the hardware counter `instructions` is the nearest figure";

int tl_exact_available(TL_UNUSED tl_cpu_level level, char why[TL_EXACT_WHY_SIZE])
{
    tl_format(why, TL_EXACT_WHY_SIZE, "%s", reason);
    return -ENOTSUP;
}

int tl_exact_prepare(tl_exact_launch *launch, TL_UNUSED const char *program,
                     const tl_exact_options *options)
{
    *launch = (tl_exact_launch){.fd = -1};
    return tl_exact_available(options->level, launch->why);
}

int tl_exact_exec(TL_UNUSED const tl_exact_launch *launch, TL_UNUSED char *const argv[],
                  TL_UNUSED char *const envp[])
{
    return -ENOTSUP;
}

int tl_exact_collect(TL_UNUSED tl_exact_launch *launch, tl_exact_result *result)
{
    *result = (tl_exact_result){.missing = reason, .start = ""};
    return -ENODATA;
}

void tl_exact_release(TL_UNUSED tl_exact_launch *launch)
{
}
