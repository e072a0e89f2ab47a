#include "fuzz.h"
#include "runtime/meter/metric.h"

static void fuzz_text(const char *text)
{
    tl_metrics *metrics = calloc(1, sizeof *metrics);
    tally_error err = {0};
    if (!metrics)
        return;
    if (tl_metrics_parse(metrics, text, &err) ? !err.message[0] : !metrics->shown)
        abort();
    for (unsigned i = 0; !err.code && i < metrics->count; i++)
        if (!metrics->at[i].unit || metrics->at[i].numerator >= metrics->count)
            abort();
    free(metrics);
}
