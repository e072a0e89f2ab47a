#include "runtime/span/setup.h"

#include "core/exact/client.h"
#include "core/run/metric.h"
#include "runtime/process/settings.h"
#include <string.h>

static void choose_columns(tl_setup *setup)
{
    setup->column[setup->columns++] = (tl_setup_column){.name = TL_METRIC_TIME, .disturbed = true};
    for (unsigned i = 0; i < setup->metrics.count; i++) {
        const tl_metric *metric = &setup->metrics.at[i];
        if (!metric->active || metric->source == TL_FROM_CLOCK || metric->source == TL_FROM_RATIO)
            continue;
        bool peak = metric->kind == TL_KIND_PEAK, level = metric->kind == TL_KIND_LEVEL;
        bool apart = metric->source == TL_FROM_USER || metric->source == TL_FROM_HEAP;
        setup->column[setup->columns++] =
            (tl_setup_column){metric->name, i, peak || level, level, !apart && !level};
        setup->has_peak |= peak;
        setup->has_exact |= metric->source == TL_FROM_EXACT || metric->source == TL_FROM_SIMULATOR;
    }
}

static void add_off_cpu_column(tl_setup *setup)
{
    for (unsigned c = 1; c < setup->columns && setup->columns < TL_MOST_COLUMNS; c++) {
        if (strcmp(setup->column[c].name, TL_METRIC_CPU_TIME) == 0) {
            setup->off_cpu = setup->columns++;
            setup->on_cpu = c;
            setup->column[setup->off_cpu] =
                (tl_setup_column){.name = TL_OFF_CPU_TIME, .index = setup->column[c].index};
            return;
        }
    }
}

/* The metrics that only spans have, which the meter must not be asked for. */
typedef struct span_only_metrics {
    bool off_cpu, waits[TL_WAIT_KINDS];
} span_only_metrics;

static const char *take_span_only_metrics(tl_arena *arena, const char *list,
                                          span_only_metrics *found)
{
    const char *rest = "";
    bool has_cpu_time = false, any = false;
    char *words = (char *)tl_arena_copy(arena, list);
    for (const char *word; !arena->failed && (word = strsep(&words, ","));) {
        word += strspn(word, " ");
        bool *extra = !strcmp(word, TL_OFF_CPU_TIME) ? &found->off_cpu : NULL;
        for (tl_wait_kind kind = 0; kind < TL_WAIT_KINDS; kind++)
            extra = !strcmp(word, tl_wait_metric(kind)) ? &found->waits[kind] : extra;
        has_cpu_time |= !strcmp(word, TL_METRIC_CPU_TIME);
        if (extra)
            any = *extra = true;
        else
            rest = tl_arena_format(arena, "%s%s%s", rest, *rest ? "," : "", word);
    }
    if (found->off_cpu && !has_cpu_time)
        return tl_arena_format(arena, "%s%scpu-time", rest, *rest ? "," : "");
    if (!any)
        return list;
    return *rest ? rest : TL_METRIC_TIME;
}

const tl_setup *tl_setup_make(const char *asked, uint32_t period, tally_error *err)
{
    tl_arena arena = {0};
    span_only_metrics extra = {0};
    asked = tl_arena_copy(&arena, asked);
    const char *list = take_span_only_metrics(&arena, asked, &extra);
    tally_meter *meter = tl_meter_create(list, &(tl_meter_options){0}, err);
    if (!meter && !arena.failed) {
        tl_arena_free(&arena);
        return NULL;
    }
    tl_setup *setup = tl_arena_alloc(&arena, 1, sizeof *setup);
    tl_calibration *calibration = tl_arena_alloc(&arena, 1, sizeof *calibration);
    if (!setup || arena.failed) {
        tl_arena_free(&arena);
        tally_meter_close(meter);
        (void)tl_no_memory(err);
        return NULL;
    }
    setup->asked = asked;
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
    if (extra.off_cpu)
        add_off_cpu_column(setup);
    memcpy(setup->wants_waits, extra.waits, sizeof extra.waits);
    return setup;
}

/* Under the translator, only the general path keeps our instructions out of the counts. It alone
 * feeds the timeline, too. */
static bool allows_quick_path(void)
{
    return !tl_exact_is_counting() && !tl_settings_get()->timeline;
}

bool tl_setup_is_timed_quickly(const tl_setup *setup)
{
    return setup->columns == 1 && tl_clock_get()->is_timer && allows_quick_path();
}

bool tl_setup_is_quick(const tl_setup *setup)
{
    return setup->period > 1 ? allows_quick_path() : tl_setup_is_timed_quickly(setup);
}
