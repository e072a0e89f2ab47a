#include "runtime/meter/source.h"

#include "core/base/format.h"

void tl_metric_serve(tl_metric *metric, const char *how, const char *who, const char *detail)
{
    metric->active = true;
    metric->how = how;
    metric->why[0] = '\0';
    tl_format(metric->scope, sizeof metric->scope, "%s%s%s", who, detail ? ", " : "",
              detail ? detail : "");
}

void tl_metric_lose(tl_metric *metric, const char *format, ...)
{
    metric->active = false;
    metric->how = NULL;
    va_list args;
    va_start(args, format);
    tl_vformat(metric->why, sizeof metric->why, format, args);
    va_end(args);
}

const char *tl_meter_subject(const tally_meter *meter)
{
    if (meter->options.child)
        return "the command and its children";
    return tl_meter_has(meter, TALLY_ALL_THREADS) ? "all threads" : "this thread";
}

int tl_meter_lose_all(tally_meter *meter, tl_source_id source, const char *why)
{
    TL_EACH_METRIC(metric, meter, source)
        tl_metric_lose(metric, "%s", why);
    return 0;
}

void tl_meter_restart(tally_meter *meter, tl_source_id source)
{
    TL_EACH_METRIC(metric, meter, source)
        meter->start[metric->index] = (tl_raw){.lapses = meter->lapses[source]};
}

int tl_meter_admit_syscall(const tally_meter *meter, const tl_metric *metric, const char *because,
                           tally_error *err)
{
    if (!tl_meter_has(meter, TALLY_NO_SYSCALL))
        return 0;
    return tl_fail(err, ENOTSUP,
                   "'%s' cannot be read without a system call: %s; or drop "
                   "TALLY_NO_SYSCALL",
                   metric->name, because);
}
