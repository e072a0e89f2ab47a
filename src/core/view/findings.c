/* Where a concurrent program loses its time, in words. */
#include "core/view/report.h"
#include <math.h>

enum { MOST_QUEUES = 3, MOST_STUCK = 4, STUCK_NS = 250000000, SHALLOW = 16, PARTS = 4 };
#define TELLING_SHARE 0.1  /* of a queue's life that its senders were blocked for */
#define HELD_UP_SHARE 0.25 /* of its receivers' time that they were waiting for something else */
#define COSTLY_LOCK_SHARE 0.01 /* of the run that a lock was waited for */
#define LEAST_RISING_SHARE 0.2 /* of its life that a growing queue rose through */
#define LEAST_RISE 0.05        /* of its peak that it gained in each of the PARTS of that time */

#define TIME(ns) tl_scaled(ns, "ns").text
#define COUNT(n) tl_in_full((double)(n), "count").text

/* The mean depth between two moments, taking the history as straight lines. */
static double mean_depth(const tl_history *history, double from, double to)
{
    double area = 0;
    for (size_t i = 1; i < history->count; i++) {
        const tl_point *a = &history->items[i - 1], *b = a + 1;
        double start = TL_MAX(a->time, from), end = TL_MIN(b->time, to);
        if (end > start)
            area +=
                (end - start) * (a->value + (b->value - a->value) * ((start + end) / 2 - a->time) /
                                                (b->time - a->time));
    }
    return to > from ? area / (to - from) : 0;
}

/* The items that it gained each second, if it rose through most of its life; else 0. A queue that
 * is drained at the end has still grown for as long as it was fed. */
static double growth_of(const tl_run_queue *queue)
{
    const tl_history *history = &queue->history;
    const tl_point *peak = history->items;
    TL_EACH(point, history)
        peak = point->value > peak->value ? point : peak;
    if (!peak || peak->value < SHALLOW || (queue->capacity && queue->blocked))
        return 0;
    double start = history->items[0].time, part = (peak->time - start) / PARTS, before = 0;
    if (!(part * PARTS >= (history->items[history->count - 1].time - start) * LEAST_RISING_SHARE))
        return 0;
    for (int i = 0; i < PARTS; i++) {
        double depth = mean_depth(history, start + i * part, start + (i + 1) * part);
        if (i && !(depth > before + peak->value * LEAST_RISE))
            return 0;
        before = depth;
    }
    return (peak->value - history->items[0].value) * 1e9 / (part * PARTS);
}

/* By Little's law, the waits of its items add up to its depth over time. */
static bool is_backed_up(const tl_run_queue *queue)
{
    double depth = tl_durations_total(queue->wait) / queue->lifetime;
    return queue->depth >= SHALLOW ? queue->depth > queue->max_depth / 2
                                   : depth >= SHALLOW && depth > (double)queue->max_depth / 4;
}

static const char *symptom_of(tl_arena *arena, const tl_run_queue *queue)
{
    double growth = growth_of(queue), blocked = tl_durations_total(queue->blocked);
    if (growth > 0 && queue->depth > queue->max_depth / 2)
        return tl_arena_format(arena, "keeps growing, by %s items a second, and holds %s",
                               tl_scaled(growth, "count").text, COUNT(queue->depth));
    if (growth > 0)
        return tl_arena_format(arena, "kept growing while it was fed, by %s items a second, to %s",
                               tl_scaled(growth, "count").text, COUNT(queue->max_depth));
    if (blocked > TELLING_SHARE * queue->lifetime)
        return tl_arena_format(arena, "is often full: its senders were blocked for %s of its %s",
                               TIME(blocked), TIME(queue->lifetime));
    if (queue->dropped && queue->capacity && queue->max_depth >= queue->capacity)
        return tl_arena_format(arena, "overflows: it dropped %s items", COUNT(queue->dropped));
    return is_backed_up(queue)
               ? tl_arena_format(arena, "is backed up, to a depth of %s", COUNT(queue->max_depth))
               : NULL;
}

static double receivers_share(const tl_run_queue *queue, double time)
{
    return queue->receivers ? time / (double)queue->receivers / queue->lifetime : 0;
}

static bool is_held_up(const tl_run_queue *queue)
{
    return receivers_share(queue, queue->receivers_blocked) >= HELD_UP_SHARE;
}

static const char *cause_of(tl_arena *arena, const tl_run_queue *queue)
{
    double locked = receivers_share(queue, queue->receivers_locked);
    if (is_held_up(queue))
        return tl_arena_format(
            arena, "Its receivers were blocked in sending for %s of the time, so look further on.",
            tl_percent(receivers_share(queue, queue->receivers_blocked)).text);
    if (locked >= HELD_UP_SHARE)
        return tl_arena_format(arena, "Its receivers were waiting for locks for %s of the time.",
                               tl_percent(locked).text);
    return queue->received ? "Its receivers are too slow, or too few."
                           : "Nothing receives from it.";
}

static void add_queues(tl_arena *arena, const tl_run_flow *flow, bool held_up, tl_strings *found)
{
    size_t most = found->count + MOST_QUEUES;
    TL_EACH(queue, &flow->queues) {
        bool applies = !queue->stream && queue->lifetime > 0 && is_held_up(queue) == held_up;
        const char *symptom = applies && found->count < most ? symptom_of(arena, queue) : NULL;
        if (!symptom)
            continue;
        const char *wait = queue->wait
                               ? tl_arena_format(arena, "; items waited %s (p50) and %s (p99)",
                                                 TIME(queue->wait->p50), TIME(queue->wait->p99))
                               : "";
        TL_APPEND(arena, found,
                  tl_arena_format(arena, "%s '%.200s' %s%s. %s",
                                  held_up ? "Queue" : "Bottleneck: queue", queue->name, symptom,
                                  wait, cause_of(arena, queue)));
    }
}

static const char *worst_span(tl_arena *arena, const tl_run_spans *spans)
{
    const char *metric = tl_wait_metric(TL_LOCK_WAIT);
    const tl_run_span *worst = NULL;
    TL_EACH(span, spans)
        if (tl_span_self(span, metric) > (worst ? tl_span_self(worst, metric) : 0))
            worst = span;
    return worst ? tl_arena_format(arena, " The span that waits most for locks is '%.200s'.",
                                   worst->name)
                 : "";
}

static void add_lock(tl_arena *arena, const tl_run *run, tl_strings *found)
{
    const tl_run_lock *worst = NULL;
    double all = 0;
    TL_EACH(lock, &run->profile.flow.locks) {
        all += tl_durations_total(lock->wait);
        if (tl_durations_total(lock->wait) > (worst ? worst->wait->total : 0))
            worst = lock;
    }
    if (!worst || worst->wait->total < COSTLY_LOCK_SHARE * tl_run_total(run, TL_METRIC_TIME))
        return;
    TL_APPEND(
        arena, found,
        tl_arena_format(arena,
                        "The lock that costs most is '%.200s': threads waited %s for it (%s of "
                        "all lock waits), in %s of %s acquisitions, and held it for %s.%s",
                        worst->name, TIME(worst->wait->total),
                        tl_percent(worst->wait->total / all).text, COUNT(worst->contended),
                        COUNT(worst->acquired), TIME(worst->hold ? worst->hold->total : NAN),
                        worst_span(arena, &run->profile.spans)));
}

static void add_stuck_locks(tl_arena *arena, const tl_run_flow *flow, tl_strings *found)
{
    TL_EACH(lock, &flow->locks)
        if (lock->longest_waiting >= STUCK_NS && found->count < MOST_STUCK)
            TL_APPEND(arena, found,
                      tl_arena_format(arena,
                                      "Lock '%.200s' is stuck: %s %s still waiting for it, %s %s. "
                                      "Look for a deadlock, or a holder that never unlocks.",
                                      lock->name, COUNT(lock->waiting),
                                      lock->waiting == 1 ? "thread is" : "threads are",
                                      lock->waiting == 1 ? "after" : "the first after",
                                      TIME(lock->longest_waiting)));
}

tl_strings tl_find_bottlenecks(tl_arena *arena, const tl_run *run)
{
    tl_strings found = {0};
    add_stuck_locks(arena, &run->profile.flow, &found);
    add_queues(arena, &run->profile.flow, false, &found);
    add_lock(arena, run, &found);
    add_queues(arena, &run->profile.flow, true, &found);
    return found;
}
