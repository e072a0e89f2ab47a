#include "measure/stat/metered.h"

#include "core/base/platform.h"
#include "runtime/meter/from_meter.h"
#include "runtime/meter/meter.h"

/* macOS forgets a process's counts once it has been waited for. */
static void take_last_look(void *meter)
{
    tally_value values[TALLY_MAX_METRICS];
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
}

int tl_metered_run(tl_child *child, const char *metrics, bool kernel, tl_run *run, tally_error *err)
{
    child->usage = (struct rusage){0};
    int status = tl_child_fork(child, err);
    if (status)
        return status;
    tl_meter_options options = {.kernel = kernel, .child = child->pid, .usage = &child->usage};
    tally_meter *meter = tl_meter_create(metrics, &options, err);
    if (!meter) {
        tl_child_cancel(child);
        return err->code;
    }
    child->at_end = TL_ON_DARWIN ? take_last_look : NULL;
    child->ctx = meter;
    status = tl_child_run(child, err);
    child->at_end = NULL;
    tally_value values[TALLY_MAX_METRICS];
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
    if (!status)
        tl_run_set_totals(run, tl_meter_metrics(meter), values);
    tally_meter_close(meter);
    return status;
}

void tl_metered_note_our_work(tl_run *run, const char *whose)
{
    TL_EACH(metric, &run->metrics)
        if (metric->scope)
            metric->scope =
                tl_arena_format(&run->arena, "%s, with %s own work", metric->scope, whose);
}
