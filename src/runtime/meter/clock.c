#include "runtime/meter/clock.h"

#include "core/base/variables.h"
#include "runtime/meter/source.h"
#include <pthread.h>
#include <string.h>

static tl_clock chosen = {false, 1, "monotonic"};

static void choose(void)
{
    TL_KEEP_ERRNO;
    const char *wish = tl_variable_get(TL_TALLY_CLOCK);
    if (!wish || strcmp(wish, "monotonic") != 0)
        tl_timer_offer(&chosen);
}

const tl_clock *tl_clock_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return &chosen;
}

static int open_clock(tally_meter *meter, TL_UNUSED tally_error *err)
{
    const tl_clock *clock = tl_clock_get();
    meter->ns_per_tick = clock->ns_per_tick;
    TL_EACH_METRIC(metric, meter, TL_FROM_CLOCK) {
        metric->kind = TL_KIND_TICKS;
        tl_metric_serve(metric, clock->name, "wall clock", NULL);
    }
    return 0;
}

static void sample_clock(tally_meter *meter, tl_raw *raw, TL_UNUSED tl_edge edge)
{
    tl_cpu_fence();
    uint64_t ticks = tl_clock_ticks(&chosen);
    tl_cpu_fence();
    TL_EACH_METRIC(metric, meter, TL_FROM_CLOCK)
        raw[metric->index].value = ticks;
}

const tl_source tl_clock_source = {.open = open_clock, .sample = sample_clock};
