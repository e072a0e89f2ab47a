#include "core/base/compiler.h"
#include "core/base/cpus.h"
#include <math.h>

int tl_cpus_allowed(tl_cpus *cpus)
{
    *cpus = (tl_cpus){0};
    return -ENOTSUP;
}

int tl_cpus_confine(TL_UNUSED const tl_cpus *cpus)
{
    return -ENOTSUP;
}

int tl_cpus_stay_here(void)
{
    return -ENOTSUP;
}

double tl_cpus_idle_ns(TL_UNUSED const tl_cpus *cpus)
{
    return NAN;
}
