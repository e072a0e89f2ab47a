#include "runtime/flow/gauge.h"

#include "runtime/flow/owner.h"
#include "runtime/flow/probe.h"
#include <math.h>

static void fill(tl_topic *topic)
{
    tl_flow_gauge *gauge = (tl_flow_gauge *)topic;
    gauge->value = gauge->min = gauge->max = NAN;
}

static tl_flow_gauge *gauge_named(tl_span_thread *thread, const char *name)
{
    static const tl_topic_type type = {TL_GAUGES, sizeof(tl_flow_gauge), fill};
    tl_topic *topic = tl_topic_get(thread, &type, name);
    if (topic)
        tl_count(thread, topic, TL_UPDATES, 1);
    return (tl_flow_gauge *)topic;
}

/* `sign` is 1 for a maximum, and -1 for a minimum. */
static void widen(_Atomic double *bound, double value, double sign)
{
    double seen = TL_GET(*bound);
    while (!(sign * seen >= sign * value) && !atomic_compare_exchange_weak(bound, &seen, value))
        continue;
}

static double add_to(tl_flow_gauge *gauge, double change)
{
    double seen = TL_GET(gauge->value);
    while (!atomic_compare_exchange_weak(&gauge->value, &seen, (isnan(seen) ? 0 : seen) + change))
        continue;
    return (isnan(seen) ? 0 : seen) + change;
}

/* The value is kept up even while nothing is recorded, or later changes would start from a wrong
 * one. */
static void update(const char *name, double value, bool is_change)
{
    if (!isfinite(value))
        return;
    tl_span_thread *thread = tl_probe_begin();
    tl_flow_gauge *gauge = gauge_named(thread, name);
    double before = gauge ? TL_GET(gauge->value) : NAN;
    if (gauge && is_change)
        value = add_to(gauge, value);
    else if (gauge)
        TL_SET(gauge->value, value);
    if (gauge && thread) {
        widen(&gauge->min, value, -1);
        widen(&gauge->max, value, 1);
        uint64_t now = tl_ticks(thread);
        if (tl_level_history_is_due(&gauge->history, now))
            tl_level_history_add(&gauge->history, now, isnan(before) ? value : before, value);
    }
    tl_probe_end(thread);
}

void tally_gauge_set(const char *name, double value)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    owner ? owner->gauge_set(name, value) : update(name, value, false);
}

void tally_gauge_add(const char *name, double change)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    owner ? owner->gauge_add(name, change) : update(name, change, true);
}

void tally_slot_set(const char *name, const char *text)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner) {
        owner->slot_set(name, text);
        return;
    }
    tl_span_thread *thread = tl_probe_begin();
    tl_flow_gauge *gauge = thread ? gauge_named(thread, name) : NULL;
    if (gauge)
        tl_notes_add(&gauge->notes, tl_ticks(thread), text);
    tl_probe_end(thread);
}

void tally_slot_setf(const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tally_slot_set(name, tl_note_format(format, args).text);
    va_end(args);
}
