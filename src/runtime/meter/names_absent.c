/* Stands in for pmu.c and pfm.c away from Linux, where a processor's own events have no names. */
#include "core/base/platform.h"
#include "runtime/meter/pfm.h"
#include "runtime/meter/pmu.h"

#define WHY TL_NEEDS_LINUX("counting a processor's own events")

/* A list that works on Linux still opens, with this metric missing. */
int tl_pmu_encode(TL_UNUSED const char *text, tl_metric *metric, TL_UNUSED tally_error *err)
{
    tl_metric_lose(metric, WHY);
    return 0;
}

bool tl_pmu_find_event(TL_UNUSED const char *name, TL_UNUSED tl_metric *metric)
{
    return false;
}

void tl_pmu_each_event(TL_UNUSED void (*visit)(const char *name, void *ctx), TL_UNUSED void *ctx)
{
}

bool tl_pfm_encode(TL_UNUSED const char *name, TL_UNUSED tl_metric *metric, tally_error *err)
{
    (void)tl_fail(err, ENOTSUP, WHY);
    return false;
}

int tl_pfm_each_event(TL_UNUSED void (*visit)(const char *name, const char *meaning, void *ctx),
                      TL_UNUSED void *ctx, tally_error *err)
{
    return tl_fail(err, ENOTSUP, WHY);
}

void tl_pmu_name_slots(TL_UNUSED const tl_event *event, char *name, TL_UNUSED size_t size)
{
    name[0] = '\0';
}
