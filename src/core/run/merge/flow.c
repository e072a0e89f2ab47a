#include "core/run/merge/flow.h"

#include <math.h>

static double greater(double a, double b)
{
    return isnan(a) || b > a ? b : a;
}

static double sum(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static void *find_or_add(tl_arena *arena, const tl_shape *shape, void *list, const char *name)
{
    const char **item = tl_list_find(list, shape->size, name);
    if (!item && (item = tl_shape_push(shape, arena, list)))
        *item = name;
    return item;
}

static void add_task(tl_arena *arena, tl_run_flow *flow, const tl_run_task *from)
{
    tl_run_task *into = find_or_add(arena, &tl_task_shape, &flow->tasks, from->name);
    if (!into)
        return;
    into->started += from->started;
    into->done += from->done;
    into->cancelled += from->cancelled;
    into->open += from->open;
    into->resumes += from->resumes;
    into->migrations += from->migrations;
    into->oldest_open = greater(into->oldest_open, from->oldest_open);
    tl_durations_merge(arena, &into->running, from->running);
    tl_durations_merge(arena, &into->waiting, from->waiting);
    tl_durations_merge(arena, &into->latency, from->latency);
    TL_EACH(metric, &from->metrics) {
        tl_amount *known = TL_FIND(&into->metrics, metric->name);
        if (known)
            known->value += metric->value;
        else
            TL_APPEND(arena, &into->metrics, *metric);
    }
}

/* A queue that a process only took from was fed by another, so neither knew its depth. */
static bool has_one_end(const tl_run_queue *queue)
{
    return queue->stream || (queue->received && !queue->sent && !queue->max_depth);
}

/* Processes share no clock, so the history and the notes are those of the deepest. */
static void add_queue(tl_arena *arena, tl_run_flow *flow, const tl_run_queue *from)
{
    bool first = !TL_FIND(&flow->queues, from->name);
    tl_run_queue *into = find_or_add(arena, &tl_queue_shape, &flow->queues, from->name);
    if (!into)
        return;
    into->stream = first ? from->stream : has_one_end(into) || has_one_end(from);
    if (first || from->max_depth > into->max_depth) {
        into->max_depth = from->max_depth;
        into->capacity = from->capacity;
        into->history = from->history;
        into->notes = from->notes;
    }
    into->closed = from->closed && (first || into->closed);
    into->instances += from->instances;
    into->sent += from->sent;
    into->received += from->received;
    into->dropped += from->dropped;
    into->bytes += from->bytes;
    into->depth += from->depth;
    into->receivers += from->receivers;
    into->receivers_blocked = sum(into->receivers_blocked, from->receivers_blocked);
    into->receivers_locked = sum(into->receivers_locked, from->receivers_locked);
    into->lifetime = greater(into->lifetime, from->lifetime);
    into->rate = sum(into->rate, from->rate);
    tl_durations_merge(arena, &into->wait, from->wait);
    tl_durations_merge(arena, &into->blocked, from->blocked);
    tl_durations_merge(arena, &into->starved, from->starved);
    if (into->stream) {
        into->depth = into->max_depth = into->history.count = 0;
        into->wait = NULL;
    }
}

void tl_flow_add_lock(tl_arena *arena, tl_run_flow *flow, const tl_run_lock *from)
{
    tl_run_lock *into = find_or_add(arena, &tl_lock_shape, &flow->locks, from->name);
    if (!into)
        return;
    into->kind = into->kind ? into->kind : from->kind;
    into->site = into->site ? into->site : from->site;
    into->acquired += from->acquired;
    into->contended += from->contended;
    into->shared += from->shared;
    into->failed += from->failed;
    into->waiting += from->waiting;
    into->longest_waiting = greater(into->longest_waiting, from->longest_waiting);
    tl_durations_merge(arena, &into->wait, from->wait);
    tl_durations_merge(arena, &into->hold, from->hold);
}

/* The last value is that of whichever was set most often. */
static void add_gauge(tl_arena *arena, tl_run_flow *flow, const tl_run_gauge *from)
{
    tl_run_gauge *into = find_or_add(arena, &tl_gauge_shape, &flow->gauges, from->name);
    if (!into)
        return;
    if (from->updates >= into->updates) {
        into->value = from->value;
        into->text = from->text;
        into->history = from->history;
    }
    into->updates += from->updates;
    into->min = -greater(-into->min, -from->min);
    into->max = greater(into->max, from->max);
}

static void add_process(tl_arena *arena, tl_run_flow *flow, const tl_run_process *from)
{
    tl_run_process *into = flow->process;
    if (!into) {
        if ((flow->process = tl_arena_alloc(arena, 1, sizeof *from)))
            *flow->process = *from;
        return;
    }
    into->pid = 0;
    into->running |= from->running;
    into->rss = greater(into->rss, from->rss);
    into->peak_rss = greater(into->peak_rss, from->peak_rss);
    into->cpu_time += from->cpu_time;
    into->heap_missing = into->heap_missing ? into->heap_missing : from->heap_missing;
}

void tl_flow_merge(tl_arena *arena, tl_run_flow *into, const tl_run_flow *from)
{
    TL_EACH(task, &from->tasks)
        add_task(arena, into, task);
    TL_EACH(queue, &from->queues)
        add_queue(arena, into, queue);
    TL_EACH(lock, &from->locks)
        tl_flow_add_lock(arena, into, lock);
    TL_EACH(gauge, &from->gauges)
        add_gauge(arena, into, gauge);
    if (from->process)
        add_process(arena, into, from->process);
}

void tl_timeline_merge(tl_arena *arena, tl_timeline **into, const tl_timeline *from)
{
    if (!from || (!*into && !(*into = tl_shape_new(&tl_timeline_shape, arena))))
        return;
    uint64_t tasks = 0;
    TL_EACH(event, &(*into)->events)
        tasks = TL_MAX(tasks, event->task);
    TL_EACH(event, &from->events) {
        tl_timeline_event copy = *event;
        copy.task += copy.task ? tasks : 0;
        TL_APPEND(arena, &(*into)->events, copy);
    }
    (*into)->dropped += from->dropped;
}
