/* Reads the open groups: from user space where it can, else through read(). */
#include "runtime/meter/perf.h"
#include "runtime/meter/perf_page.h"

static bool read_pages(tl_open_group *opened, bool present_times)
{
    for (unsigned i = 0; i < opened->group.count; i++) {
        tl_counter *counter = &opened->group.counters[i];
        if (!tl_perf_page_read(counter->page, &counter->latest, present_times))
            return false;
    }
    return true;
}

static uint64_t idle_time(const tl_open_group *opened)
{
    return opened->group.counters[0].latest.enabled - opened->group.counters[0].latest.running;
}

/* A page's times date from when the kernel last wrote it. That is harmless for a group that always
 * runs. One that has lately had to take turns needs true times to be scaled by, and so does one on
 * a hybrid processor, whose times are added to those of other groups. */
static bool may_use_stale_times(const tl_open_group *opened, tl_edge edge)
{
    enum { LATELY_NS = 100000000 };
    int64_t calm = (int64_t)(opened->group.counters[0].latest.running - opened->idle_seen);
    return edge != TL_RESET && !opened->on_hybrid && (!opened->idle || calm > LATELY_NS);
}

static bool read_from_user_space(const tally_meter *meter, tl_open_group *opened, tl_edge edge)
{
    if (!opened->group.counters[0].page || !tl_is_same_thread(&meter->owner))
        return false;
    if (may_use_stale_times(opened, edge) && read_pages(opened, false) &&
        idle_time(opened) == opened->idle)
        return true;
    if (read_pages(opened, true))
        return true;
    if (!tl_meter_has(meter, TALLY_NO_SYSCALL) || !read_pages(opened, false))
        return false;
    opened->lapses += idle_time(opened) != opened->idle; /* stale times cannot scale */
    return true;
}

static bool read_from_kernel(const tally_meter *meter, tl_perf *perf, tl_open_group *opened,
                             tl_edge edge)
{
    TL_KEEP_ERRNO;
    if (tl_meter_has(meter, TALLY_NO_SYSCALL) && edge != TL_RESET)
        return false;
    int status = tl_group_read(&opened->group, perf->words);
    if (status == -EAGAIN) {
        opened->lapses++;
        tl_group_enable(&opened->group, true);
        status = tl_group_read(&opened->group, perf->words);
    }
    perf->closed_by_host |= status == -EBADF;
    return status == 0;
}

static void read_group(const tally_meter *meter, tl_perf *perf, tl_open_group *opened, tl_edge edge)
{
    bool running = opened->turn == TL_EVERY_TURN || opened->turn == perf->turn;
    bool good = running && (read_from_user_space(meter, opened, edge) ||
                            read_from_kernel(meter, perf, opened, edge));
    opened->lapses += !good || opened->stalled;
    opened->stalled = !good;
    if (TL_UNLIKELY(opened->idle != idle_time(opened))) {
        opened->idle = idle_time(opened);
        opened->idle_seen = opened->group.counters[0].latest.running;
    }
}

/* All the counters, if they have not been idle since the reset. This is the cheapest read. */
static int read_directly(tally_meter *meter, tally_value *values)
{
    const tl_counter *counter = ((const tl_perf *)meter->state[TL_FROM_PERF])->direct;
    const tl_raw *start = meter->start;
    tally_value *out = values, *end = values + meter->metrics.shown;
    if (TL_UNLIKELY(!tl_is_same_thread(&meter->owner)))
        goto slowly;
    do {
        tl_raw now;
        if (TL_UNLIKELY(!tl_perf_page_try(counter->page, &now, false) ||
                        now.enabled - now.running != start->enabled - start->running))
            goto slowly;
        out->value = now.value - start->value;
        out->real = (double)(int64_t)out->value;
        out->coverage = 1;
        out->quality = TALLY_COUNTED;
        counter++, start++;
    } while (++out < end);
    return 0;
slowly:
    return tl_meter_read_all(meter, values);
}

/* The short cut knows nothing of lapses, so it is open only to an interval that has had none. */
static void choose_read(tally_meter *meter, const tl_perf *perf, const tl_raw *raw, tl_edge edge)
{
    const tl_open_group *opened = perf->groups.items;
    bool unbroken = !opened->stalled && raw->lapses == meter->start->lapses &&
                    opened->idle == meter->start->enabled - meter->start->running;
    meter->read = unbroken ? read_directly : tl_meter_read_all;
    for (unsigned i = 0; edge == TL_RESET && i < meter->metrics.shown; i++)
        meter->metrics.at[i].why_last = NULL;
}

TL_INLINE void read_groups(tally_meter *meter, tl_perf *perf, tl_raw *raw, tl_edge edge)
{
    /* No group's own lapses come near this, so a reopening always shows. */
    uint64_t lapses = perf->reopenings << 40;
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF)
        raw[metric->index] = (tl_raw){.lapses = tl_raw_mark(lapses, metric->active, edge)};
    TL_EACH(opened, &perf->groups) {
        read_group(meter, perf, opened, edge);
        for (unsigned i = 0; i < opened->group.count; i++) {
            const tl_counter *counter = &opened->group.counters[i];
            tl_raw *total = &raw[counter->metric];
            total->value += counter->latest.value;
            total->enabled += opened->counts_enabled ? counter->latest.enabled : 0;
            total->running += counter->latest.running;
            total->lapses += opened->lapses;
        }
    }
}

static void apply_scales(tally_meter *meter, tl_raw *raw)
{
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF) {
        tl_raw *reading = &raw[metric->index];
        if (metric->event.scale > 0)
            reading->value = (uint64_t)TL_MIN((double)reading->value * metric->event.scale, 0x1p63);
    }
}

void tl_perf_sample(tally_meter *meter, tl_raw *raw, tl_edge edge)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    read_groups(meter, perf, raw, edge);
    if (TL_UNLIKELY(perf->closed_by_host) && tl_perf_recover(meter))
        read_groups(meter, perf, raw, edge);
    if (TL_UNLIKELY(perf->has_scales))
        apply_scales(meter, raw);
    if (perf->direct)
        choose_read(meter, perf, raw, edge);
}
