#include "span/setup.h"

#include "exact/client.h"
#include <string.h>

static void choose_columns(tl_setup *setup)
{
    setup->column[setup->columns++] = (tl_setup_column){.name = "time", .disturbed = true};
    for (unsigned i = 0; i < setup->metrics.count; i++) {
        const tl_metric *metric = &setup->metrics.at[i];
        if (!metric->active || metric->source == TL_FROM_CLOCK || metric->source == TL_FROM_RATIO)
            continue;
        bool peak = metric->kind == TL_KIND_PEAK, level = metric->kind == TL_KIND_LEVEL;
        bool apart = metric->source == TL_FROM_USER || metric->source == TL_FROM_HEAP;
        setup->column[setup->columns++] =
            (tl_setup_column){metric->name, i, peak || level, level, !apart && !level};
        setup->has_peak |= peak;
        setup->has_exact |= metric->source == TL_FROM_EXACT;
    }
}

const tl_setup *tl_setup_make(const char *list, uint32_t period, tally_error *err)
{
    tally_meter *meter = tl_meter_create(list, &(tl_meter_options){0}, err);
    if (!meter)
        return NULL;
    tl_arena arena = {0};
    tl_setup *setup = tl_arena_alloc(&arena, 1, sizeof *setup);
    tl_calibration *calibration = tl_arena_alloc(&arena, 1, sizeof *calibration);
    list = tl_arena_copy(&arena, list);
    if (!setup || arena.failed) {
        tl_arena_free(&arena);
        tally_meter_close(meter);
        (void)tl_no_memory(err);
        return NULL;
    }
    setup->list = list;
    setup->period = period;
    setup->calibration = calibration;
    const tl_metrics *metrics = tl_meter_metrics(meter);
    memcpy(&setup->metrics, metrics, offsetof(tl_metrics, at) + metrics->count * sizeof(tl_metric));
    for (tl_metric *copy = setup->metrics.at; copy < setup->metrics.at + metrics->count; copy++) {
        copy->unit = tl_arena_copy(&arena, copy->unit);
        copy->how = tl_arena_copy(&arena, copy->how);
    }
    tally_meter_close(meter);
    choose_columns(setup);
    return setup;
}

/* Under the translator, only the general path keeps our instructions out of the counts. */
bool tl_setup_is_quick(const tl_setup *setup)
{
    bool timer_alone = setup->columns == 1 && tl_clock_get()->is_timer;
    return (timer_alone || setup->period > 1) && tl_exact_why();
}
