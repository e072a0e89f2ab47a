/* Reads the open groups: from user space where it can, else through read(). */
#include "runtime/meter/perf.h"
#include "runtime/meter/perf_page.h"

static bool read_pages(tl_station *station, bool present_times)
{
    for (unsigned i = 0; i < station->group.count; i++) {
        tl_counter *counter = &station->group.counters[i];
        if (!tl_perf_page_read(counter->page, &counter->latest, present_times))
            return false;
    }
    return true;
}

static uint64_t idle_time(const tl_station *station)
{
    return station->group.counters[0].latest.enabled - station->group.counters[0].latest.running;
}

/* A page's times are stale, which is harmless while the group has not been idle since. */
static bool read_from_user_space(const tally_meter *meter, tl_station *station, tl_edge edge)
{
    if (!station->group.counters[0].page || !tl_is_same_thread(&meter->owner))
        return false;
    if (edge != TL_RESET && read_pages(station, false) && idle_time(station) == station->idle)
        return true;
    if (read_pages(station, true))
        return true;
    if (!tl_meter_has(meter, TALLY_NO_SYSCALL) || !read_pages(station, false))
        return false;
    station->lapses += idle_time(station) != station->idle; /* stale times cannot scale */
    return true;
}

static bool read_from_kernel(const tally_meter *meter, tl_station *station, tl_edge edge)
{
    TL_KEEP_ERRNO;
    if (tl_meter_has(meter, TALLY_NO_SYSCALL) && edge != TL_RESET)
        return false;
    int status = tl_group_read(&station->group);
    if (status == -EAGAIN) {
        station->lapses++;
        tl_group_enable(&station->group, true);
        status = tl_group_read(&station->group);
    }
    return status == 0;
}

static void read_station(const tally_meter *meter, const tl_perf *perf, tl_station *station,
                         tl_edge edge)
{
    bool running = station->turn == TL_EVERY_TURN || station->turn == perf->turn;
    bool good = running && (read_from_user_space(meter, station, edge) ||
                            read_from_kernel(meter, station, edge));
    station->lapses += !good || station->stalled;
    station->stalled = !good;
    station->idle = idle_time(station);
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
    const tl_station *station = perf->stations.items;
    bool unbroken = !station->stalled && raw->lapses == meter->start->lapses &&
                    station->idle == meter->start->enabled - meter->start->running;
    meter->read = unbroken ? read_directly : tl_meter_read_all;
    for (unsigned i = 0; edge == TL_RESET && i < meter->metrics.shown; i++)
        meter->metrics.at[i].why_last = NULL;
}

void tl_perf_sample(tally_meter *meter, tl_raw *raw, tl_edge edge)
{
    tl_perf *perf = meter->state[TL_FROM_PERF];
    TL_EACH_METRIC(metric, meter, TL_FROM_PERF)
        raw[metric->index] = (tl_raw){.lapses = perf->forks << 48};
    TL_EACH(station, &perf->stations) {
        read_station(meter, perf, station, edge);
        for (unsigned i = 0; i < station->group.count; i++) {
            const tl_counter *counter = &station->group.counters[i];
            tl_raw *total = &raw[counter->metric];
            total->value += counter->latest.value;
            total->enabled += station->counts_enabled ? counter->latest.enabled : 0;
            total->running += counter->latest.running;
            total->lapses += station->lapses;
        }
    }
    if (perf->direct)
        choose_read(meter, perf, raw, edge);
}
