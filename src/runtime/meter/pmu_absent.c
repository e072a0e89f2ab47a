/* Stands in for pmu.c away from Linux, where a processor's own events have no names. */
#include "runtime/meter/pmu.h"

/* A list that works on Linux still opens, with this metric missing. */
int tl_pmu_encode(TL_UNUSED const char *text, tl_metric *metric, TL_UNUSED tally_error *err)
{
    tl_metric_lose(metric, TL_NO_OWN_EVENTS);
    return 0;
}

bool tl_pmu_find_event(TL_UNUSED const char *name, TL_UNUSED tl_metric *metric)
{
    return false;
}

void tl_pmu_each_event(TL_UNUSED void (*visit)(const char *name, void *ctx), TL_UNUSED void *ctx)
{
}

void tl_pmu_name_slots(TL_UNUSED const tl_event *event, char *name, TL_UNUSED size_t size)
{
    name[0] = '\0';
}
