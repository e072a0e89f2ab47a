/* Writers release and readers acquire every word, so a reader that sees a newer word also sees the
 * newer version that came before it. */
#include "runtime/flow/trail.h"

#include "runtime/span/registry.h"

enum { FIRST_STEP_NS = 20000 };

double tl_moment(uint64_t ticks, uint64_t start)
{
    int64_t ns = (int64_t)(tl_fine_time(ticks, tl_span_scale()) - start) / TL_FINE;
    return (double)TL_MAX(ns, 0);
}

/* Doubles the step, and returns how many points that leaves. */
static unsigned thin(tl_trail *trail, unsigned count)
{
    TL_RELEASE(trail->step, 2 * TL_GET(trail->step));
    for (size_t i = 0; 2 * i < count; i++)
        TL_RELEASE(trail->values[i], TL_GET(trail->values[2 * i]));
    return (count + 1) / 2;
}

static void append(tl_trail *trail, uint64_t now, double before, double after)
{
    unsigned count = atomic_exchange(&trail->stale, false) ? 0 : TL_GET(trail->count);
    if (!count) {
        TL_RELEASE(trail->first, now);
        TL_RELEASE(trail->step, 1 + (uint64_t)((FIRST_STEP_NS - 1) / tl_clock_get()->ns_per_tick));
        TL_RELEASE(trail->values[count++], after);
    }
    uint64_t first = TL_GET(trail->first), age = now > first ? now - first : 0;
    while (age / TL_GET(trail->step) >= TL_TRAIL_POINTS)
        count = thin(trail, count);
    while (count <= age / TL_GET(trail->step))
        TL_RELEASE(trail->values[count++], before);
    TL_RELEASE(trail->count, count);
    TL_SET(trail->due, first + count * TL_GET(trail->step));
}

void tl_trail_add(tl_trail *trail, uint64_t now, double before, double after)
{
    uint64_t version = TL_GET(trail->version);
    if (version % 2 || !atomic_compare_exchange_strong(&trail->version, &version, version + 1))
        return;
    append(trail, now, before, after);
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
        uint64_t first = TL_ACQUIRE(trail->first), step = TL_ACQUIRE(trail->step);
        for (unsigned i = 0; count && i <= count; i++) {
            tl_point point = {tl_moment(first + i * step, start),
                              i < count ? TL_ACQUIRE(trail->values[i]) : last.value};
            if (point.time < last.time)
                TL_APPEND(arena, &history, point);
        }
        if (version % 2 == 0 && TL_ACQUIRE(trail->version) == version)
            break;
    }
    TL_APPEND(arena, &history, last);
    return history;
}
