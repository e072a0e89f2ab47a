#include "runtime/meter/stand_ins.h"

#include "core/run/event_codes.h"

bool tl_event_stand_in(tl_metric *metric)
{
    const tl_event *event = &metric->event;
    if (metric->why[0])
        return true;
    if (event->privilege == TL_KERNEL_ONLY)
        tl_metric_lose(metric, TL_NEEDS_LINUX("counting the kernel alone") ", so drop :k");
    else if (event->type != PERF_TYPE_SOFTWARE)
        return false;
    else if (metric->field != TL_NO_FIELD)
        metric->source = TL_FROM_RUSAGE;
    else if (event->config[0] <= PERF_COUNT_SW_TASK_CLOCK)
        metric->source = TL_FROM_CPU_TIME;
    else
        tl_metric_lose(metric, TL_NEEDS_LINUX("this event"));
    return true;
}

/* Only Linux has more events than counters. */
unsigned tl_meter_turns(TL_UNUSED const tally_meter *meter)
{
    return 1;
}

void tl_meter_turn(TL_UNUSED tally_meter *meter, TL_UNUSED unsigned turn)
{
}
