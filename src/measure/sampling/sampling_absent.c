#include "core/base/platform.h"
#include "measure/sampling/sampling.h"

static int refuse(tally_error *err)
{
    return tl_fail(err, ENOTSUP, "%s", TL_NEEDS_LINUX("sampling from outside"));
}

int tl_sampling_open(tl_sampling **opened, TL_UNUSED tl_sampling_options options, tally_error *err)
{
    *opened = NULL;
    return refuse(err);
}

void tl_sampling_close(TL_UNUSED tl_sampling *sampling)
{
}

int tl_sampling_follow(TL_UNUSED tl_sampling *sampling, TL_UNUSED pid_t held,
                       TL_UNUSED const char *folder, tally_error *err)
{
    return refuse(err);
}

int tl_sampling_attach(TL_UNUSED tl_sampling *sampling, TL_UNUSED pid_t pid,
                       TL_UNUSED const char *folder, tally_error *err)
{
    return refuse(err);
}

bool tl_sampling_is_over(TL_UNUSED tl_sampling *sampling)
{
    return true;
}

tl_survivors tl_sampling_survivors(TL_UNUSED tl_sampling *sampling)
{
    return (tl_survivors){0};
}

void tl_sampling_stop(TL_UNUSED tl_sampling *sampling, TL_UNUSED uint64_t cpu_time)
{
}

void tl_sampling_snapshot(TL_UNUSED tl_sampling *sampling, TL_UNUSED tl_run *run)
{
}
