/* perf's events, on a system with no counters that we can read. */
#include "runtime/meter/stand_ins.h"

static int open_events(tally_meter *meter, TL_UNUSED tally_error *err)
{
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF)
        if (!tl_event_stand_in(metric))
            tl_metric_lose(metric,
                           "hardware counters are " TL_UNSUPPORTED "; they need Linux or macOS");
    return 0;
}

const tl_source tl_perf_source = {.open = open_events};
