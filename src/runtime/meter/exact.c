/* The translator's counts, and those of the processor that it simulates. */
#include "core/exact/client.h"
#include "core/run/simulator.h"
#include "runtime/meter/source.h"

static int serve(tally_meter *meter, tl_source_id source, const char *how, const char *detail)
{
    TL_EACH_METRIC(metric, meter, source) {
        bool is_exact = !metric->traits->simulated;
        tl_metric_serve(metric, is_exact ? "translator" : how, tl_meter_subject(meter),
                        is_exact ? "user space" : detail);
        metric->lapse = "the process forked; reset the meter in the child";
    }
    return 0;
}

static int open_exact(tally_meter *meter, TL_UNUSED tally_error *err)
{
    if (meter->options.child)
        return tl_meter_lose_all(meter, TL_FROM_EXACT, "it needs the translator; add --exact");
    if (tl_exact_missing_reason())
        return tl_meter_lose_all(meter, TL_FROM_EXACT, tl_exact_missing_reason());
    return serve(meter, TL_FROM_EXACT, NULL, NULL);
}

static int open_simulator(tally_meter *meter, TL_UNUSED tally_error *err)
{
    if (meter->options.child)
        return tl_meter_lose_all(meter, TL_FROM_SIMULATOR,
                                 "it needs the simulated processor; add --simulate");
    tl_sim_model model;
    if (tl_sim_model_get(&model) == 0)
        return serve(meter, TL_FROM_SIMULATOR,
                     tl_simulator_name(&meter->arena, model.version, &model.processor),
                     "simulated");
    return tl_meter_lose_all(meter, TL_FROM_SIMULATOR,
                             "the program is not running on the simulated processor; on x86-64 "
                             "Linux, start it with `tally stat --simulate --`");
}

/* `values` is NULL if the counts could not be read. */
static void store(tally_meter *meter, tl_source_id source, const uint64_t *values, tl_raw *raw)
{
    tl_raw reading = {.lapses = meter->lapses[source]};
    const char *why = NULL;
    if (!values) {
        tl_raw_spoil(&reading, &meter->lapses[source]);
        why = tl_exact_missing_reason();
        why = why ? why : "read it on the thread that opened it, or use TALLY_ALL_THREADS";
    }
    TL_EACH_METRIC(metric, meter, source) {
        reading.value = values ? values[metric->field] : 0;
        raw[metric->index] = reading;
        metric->lapse = why ? why : metric->lapse;
    }
}

static bool may_read(const tally_meter *meter)
{
    return tl_meter_has(meter, TALLY_ALL_THREADS) || tl_is_same_thread(&meter->owner);
}

static void sample_exact(tally_meter *meter, tl_raw *raw, TL_UNUSED tl_edge edge)
{
    tl_exact_counts counts;
    bool read = may_read(meter) && !tl_exact_read(tl_meter_has(meter, TALLY_ALL_THREADS), &counts);
    store(meter, TL_FROM_EXACT, read ? counts.value : NULL, raw);
}

static void sample_simulator(tally_meter *meter, tl_raw *raw, TL_UNUSED tl_edge edge)
{
    tl_sim_counts counts;
    bool read = may_read(meter) && !tl_sim_read(tl_meter_has(meter, TALLY_ALL_THREADS), &counts);
    store(meter, TL_FROM_SIMULATOR, read ? counts.value : NULL, raw);
}

const tl_source tl_exact_source = {.open = open_exact, .sample = sample_exact};
const tl_source tl_simulator_source = {.open = open_simulator, .sample = sample_simulator};
