/* The translator's counts. */
#include "core/exact/client.h"
#include "runtime/meter/source.h"

static bool read_counts(const tally_meter *meter, tl_exact_counts *counts)
{
    bool all_threads = tl_meter_has(meter, TALLY_ALL_THREADS);
    return (all_threads || tl_is_same_thread(&meter->owner)) && !tl_exact_read(all_threads, counts);
}

static int open_exact(tally_meter *meter, TL_UNUSED tally_error *err)
{
    if (meter->options.child)
        return tl_meter_lose_all(meter, TL_FROM_EXACT, "it needs the translator; add --exact");
    if (!tl_exact_is_counting())
        return tl_meter_lose_all(meter, TL_FROM_EXACT, tl_exact_missing_reason());
    meter->state[TL_FROM_EXACT] = tl_arena_alloc(&meter->arena, 1, sizeof(uint64_t));
    TL_EACH_METRIC(metric, meter, TL_FROM_EXACT) {
        tl_metric_serve(metric, "translator", tl_meter_subject(meter), "user space");
        metric->lapse = "the process forked; reset the meter in the child";
    }
    return 0;
}

static void sample_exact(tally_meter *meter, tl_raw *raw, TL_UNUSED tl_edge edge)
{
    uint64_t *lapses = meter->state[TL_FROM_EXACT];
    tl_exact_counts counts = {0};
    tl_raw reading = {.lapses = *lapses};
    const char *why = NULL;
    if (!read_counts(meter, &counts)) {
        tl_raw_spoil(&reading, lapses);
        why = tl_exact_missing_reason();
        why = why ? why : "read it on the thread that opened it, or use TALLY_ALL_THREADS";
    }
    TL_EACH_METRIC(metric, meter, TL_FROM_EXACT) {
        reading.value = counts.value[metric->field];
        raw[metric->index] = reading;
        metric->lapse = why ? why : metric->lapse;
    }
}

static void reopen_exact(tally_meter *meter)
{
    uint64_t *lapses = meter->state[TL_FROM_EXACT];
    if (lapses)
        ++*lapses;
}

const tl_source tl_exact_source = {open_exact, sample_exact, reopen_exact, NULL};
