/* Reads the metrics that the program has defined. */
#include "runtime/meter/source.h"

static int open_user(tally_meter *meter, TL_UNUSED tally_error *err)
{
    TL_EACH_METRIC(metric, meter, TL_FROM_USER) {
        tl_metric_serve(metric, "callback", "as defined", NULL);
        metric->kind = metric->traits->peak ? TL_KIND_LEVEL : TL_KIND_TOTAL;
    }
    return 0;
}

static void sample_user(tally_meter *meter, tl_raw *raw, TL_UNUSED tl_edge edge)
{
    TL_KEEP_ERRNO;
    TL_EACH_METRIC(metric, meter, TL_FROM_USER)
        raw[metric->index].value = metric->read(metric->ctx);
}

const tl_source tl_user_source = {.open = open_user, .sample = sample_user};
