/* A reader checks `version` after copying the points, as span/words.h describes. */
#include "runtime/flow/history.h"

#include "runtime/span/registry.h"
#include "runtime/span/words.h"

enum { FIRST_STEP_NS = 20000 };

double tl_ns_since_start(uint64_t ticks, uint64_t start)
{
    return tl_ns_after(start, tl_fine_time(ticks, tl_span_scale()));
}

/* Doubles the step, and returns how many points that leaves. */
static unsigned thin(tl_level_history *history, unsigned count)
{
    TL_RELEASE(history->step, 2 * TL_GET(history->step));
    for (size_t i = 0; 2 * i < count; i++)
        TL_RELEASE(history->values[i], TL_GET(history->values[2 * i]));
    return (count + 1) / 2;
}

static void append(tl_level_history *history, uint64_t now, double before, double after)
{
    unsigned count = atomic_exchange(&history->stale, false) ? 0 : TL_GET(history->count);
    if (!count) {
        TL_RELEASE(history->first, now);
        TL_RELEASE(history->step,
                   1 + (uint64_t)((FIRST_STEP_NS - 1) / tl_clock_get()->ns_per_tick));
        TL_RELEASE(history->values[count++], after);
    }
    uint64_t first = TL_GET(history->first), age = now > first ? now - first : 0;
    while (age / TL_GET(history->step) >= TL_HISTORY_POINTS)
        count = thin(history, count);
    while (count <= age / TL_GET(history->step))
        TL_RELEASE(history->values[count++], before);
    TL_RELEASE(history->count, count);
    TL_SET(history->due, first + count * TL_GET(history->step));
}

void tl_level_history_add(tl_level_history *history, uint64_t now, double before, double after)
{
    uint64_t version = TL_GET(history->version);
    if (version % 2 || !atomic_compare_exchange_strong(&history->version, &version, version + 1))
        return;
    append(history, now, before, after);
    TL_RELEASE(history->version, version + 2);
}

void tl_level_history_forget(tl_level_history *history, bool in_child)
{
    history->stale = true;
    history->due = 0;
    if (in_child) /* a thread of the parent's may have been writing */
        history->version = 0;
}

tl_history tl_level_history_read(tl_arena *arena, const tl_level_history *history, uint64_t start,
                                 tl_point last)
{
    tl_history points = {0};
    for (int attempt = 0; attempt < TL_READ_TRIES; attempt++, points.count = 0) {
        uint64_t version = TL_ACQUIRE(history->version);
        unsigned count = history->stale ? 0 : TL_ACQUIRE(history->count);
        uint64_t first = TL_ACQUIRE(history->first), step = TL_ACQUIRE(history->step);
        for (unsigned i = 0; count && i <= count; i++) {
            tl_point point = {tl_ns_since_start(first + i * step, start),
                              i < count ? TL_ACQUIRE(history->values[i]) : last.value};
            if (point.time < last.time)
                TL_APPEND(arena, &points, point);
        }
        if (version % 2 == 0 && TL_ACQUIRE(history->version) == version)
            break;
    }
    TL_APPEND(arena, &points, last);
    return points;
}
