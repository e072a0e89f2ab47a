/* Writers release and readers acquire every word, so a reader that sees a newer word also sees the
 * newer version that came before it. */
#include "flow/trail.h"

#include "span/registry.h"

enum { FIRST_STEP_NS = 20000 };

double tl_moment(uint64_t ticks, uint64_t start)
{
    int64_t ns = (int64_t)(tl_fine_time(ticks, tl_span_scale()) - start) / TL_FINE;
    return (double)TL_MAX(ns, 0);
}

/* Leaves at most half of the points, evenly spaced in time, and returns how many. */
static unsigned thin(tl_trail *trail, uint64_t now)
{
    trail->step = (now - TL_GET(trail->times[0])) / (TL_TRAIL_POINTS / 2) + 1;
    unsigned kept = 1;
    for (unsigned i = 1; i < TL_TRAIL_POINTS; i++) {
        uint64_t first = TL_GET(trail->times[0]), time = TL_GET(trail->times[i]);
        if ((time - first) / trail->step == (TL_GET(trail->times[kept - 1]) - first) / trail->step)
            continue;
        TL_RELEASE(trail->times[kept], time);
        TL_RELEASE(trail->values[kept++], TL_GET(trail->values[i]));
    }
    return kept;
}

static void append(tl_trail *trail, uint64_t now, double value)
{
    unsigned count = atomic_exchange(&trail->stale, false) ? 0 : TL_GET(trail->count);
    if (!count)
        trail->step = (uint64_t)(FIRST_STEP_NS / tl_clock_get()->ns_per_tick);
    else if (now <= TL_GET(trail->times[count - 1]))
        return;
    if (count == TL_TRAIL_POINTS)
        count = thin(trail, now);
    TL_RELEASE(trail->times[count], now);
    TL_RELEASE(trail->values[count], value);
    TL_RELEASE(trail->count, count + 1);
    TL_SET(trail->due, now + trail->step);
}

void tl_trail_add(tl_trail *trail, uint64_t now, double value)
{
    uint64_t version = TL_GET(trail->version);
    if (version % 2 || !atomic_compare_exchange_strong(&trail->version, &version, version + 1))
        return;
    append(trail, now, value);
    TL_RELEASE(trail->version, version + 2);
}

void tl_trail_forget(tl_trail *trail)
{
    trail->stale = true;
    trail->due = 0;
}

void tl_trail_after_fork(tl_trail *trail)
{
    trail->version = 0;
}

tl_history tl_trail_read(tl_arena *arena, const tl_trail *trail, uint64_t start, tl_point last)
{
    tl_history history = {0};
    for (int attempt = 0; attempt < 100; attempt++, history.count = 0) {
        uint64_t version = TL_ACQUIRE(trail->version);
        unsigned count = trail->stale ? 0 : TL_ACQUIRE(trail->count);
        for (unsigned i = 0; i < count; i++) {
            tl_point point = {tl_moment(TL_ACQUIRE(trail->times[i]), start),
                              TL_ACQUIRE(trail->values[i])};
            if (point.time <= last.time)
                TL_APPEND(arena, &history, point);
        }
        if (version % 2 == 0 && TL_ACQUIRE(trail->version) == version)
            break;
    }
    TL_APPEND(arena, &history, last);
    return history;
}
