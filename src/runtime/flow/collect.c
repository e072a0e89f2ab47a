/* Adds up the threads' tasks, queues and gauges for a report, and follows resets and forks. */
#include "runtime/span/collect.h"
#include "runtime/flow/gauge.h"
#include "runtime/flow/lock_thread.h"
#include "runtime/flow/queue.h"
#include "runtime/flow/task_pool.h"
#include "runtime/flow/totals.h"
#include "runtime/span/names.h"
#include "runtime/span/registry.h"
#include <math.h>

static tl_totals ended;    /* the threads that have gone */
static uint64_t forked_at; /* tasks that started before it are the parent's */
static bool is_forking;    /* from `in_child` to the `forget` that follows it */

typedef struct reading {
    tl_arena *arena;
    tl_run_flow *flow;
    uint64_t start, now; /* the epoch's start, in fine nanoseconds; and the present, in ticks */
} reading;

static tl_durations *durations_of(tl_arena *arena, const tl_total *total, int which, bool always)
{
    const tl_stat *stat = &total->sum.durations[which];
    bool any = TL_GET(stat->min) != INT64_MAX;
    tl_durations *durations = any || always ? tl_shape_new(&tl_durations_shape, arena) : NULL;
    if (durations) {
        durations->total = (double)TL_GET(stat->sum);
        durations->spread = tl_stat_read(arena, stat, &durations->histogram);
        tl_durations_settle(durations);
    }
    return durations;
}

static uint64_t count_of(const tl_total *total, int which)
{
    return TL_GET(total->sum.counts[which]);
}

static double age_of_oldest(const reading *r, const tl_total *total)
{
    return total->open ? tl_ns_since_start(r->now, tl_fine_time(total->oldest, tl_span_scale()))
                       : NAN;
}

static void read_task(const reading *r, const tl_total *total)
{
    tl_run_task *task = tl_shape_push(&tl_task_shape, r->arena, &r->flow->tasks);
    if (!task)
        return;
    task->name = tl_name_text(total->sum.topic->name);
    task->started = count_of(total, TL_STARTED);
    task->done = count_of(total, TL_DONE);
    task->cancelled = count_of(total, TL_CANCELLED);
    task->open = total->open;
    task->resumes = count_of(total, TL_RESUMES);
    task->migrations = count_of(total, TL_MIGRATIONS);
    task->running = durations_of(r->arena, total, TL_RUNNING, false);
    task->waiting = durations_of(r->arena, total, TL_WAITING, false);
    task->latency = durations_of(r->arena, total, TL_LATENCY, false);
    task->oldest_open = age_of_oldest(r, total);
}

static void read_depth(const reading *r, const tally_queue *from, const tl_total *total,
                       tl_run_queue *queue)
{
    uint64_t out = from->out, deepest = from->max_depth;
    queue->depth = tl_depth(from->in, out);
    queue->max_depth = TL_MAX(deepest, queue->depth);
    queue->capacity = from->capacity * from->most_open;
    queue->wait = durations_of(r->arena, total, TL_IN_QUEUE, false);
    if (queue->wait)
        queue->wait->estimated = count_of(total, TL_GUESSED);
    queue->history = tl_level_history_read(
        r->arena, &from->history, r->start,
        (tl_point){tl_ns_since_start(r->now, r->start), (double)queue->depth});
    queue->receivers = total->receivers;
    queue->receivers_blocked = (double)count_of(total, TL_RECEIVER_BLOCKED);
    queue->receivers_locked = (double)count_of(total, TL_RECEIVER_LOCKED);
}

static void read_queue(const reading *r, const tl_total *total)
{
    const tally_queue *from = (const tally_queue *)total->sum.topic;
    tl_run_queue *queue = tl_shape_push(&tl_queue_shape, r->arena, &r->flow->queues);
    if (!queue)
        return;
    queue->name = tl_name_text(from->topic.name);
    queue->stream = from->stream;
    queue->closed = !from->open;
    queue->instances = count_of(total, TL_OPENED);
    queue->sent = count_of(total, TL_SENT);
    queue->received = count_of(total, TL_RECEIVED);
    queue->dropped = count_of(total, TL_DROPPED);
    queue->bytes = count_of(total, TL_BYTES);
    double lifetime = tl_ns_since_start(queue->closed ? from->closed : r->now, r->start) -
                      tl_ns_since_start(from->opened, r->start);
    queue->lifetime = TL_MAX(lifetime, 0);
    queue->rate = lifetime > 0 ? (double)queue->sent * 1e9 / lifetime : NAN;
    queue->blocked = durations_of(r->arena, total, TL_BLOCKED, false);
    queue->starved = durations_of(r->arena, total, TL_STARVED, false);
    if (!queue->stream)
        read_depth(r, from, total, queue);
    tl_run_note note;
    for (unsigned age = 0; age < TL_KEPT_NOTES; age++)
        if (tl_notes_read(r->arena, &from->notes, age, r->start, &note))
            TL_APPEND(r->arena, &queue->notes, note);
}

static void read_gauge(const reading *r, const tl_total *total)
{
    const tl_flow_gauge *from = (const tl_flow_gauge *)total->sum.topic;
    tl_run_gauge gauge = {tl_name_text(from->topic.name), from->value, from->min, from->max,
                          .updates = count_of(total, TL_UPDATES)};
    tl_run_note note;
    for (unsigned age = 0; age < TL_KEPT_NOTES && !gauge.text; age++)
        if (tl_notes_read(r->arena, &from->notes, age, r->start, &note))
            gauge.text = note.text;
    if (!isnan(gauge.value))
        gauge.history =
            tl_level_history_read(r->arena, &from->history, r->start,
                                  (tl_point){tl_ns_since_start(r->now, r->start), gauge.value});
    TL_APPEND(r->arena, &r->flow->gauges, gauge);
}

static void count_open(tl_totals *totals, const tl_topic *topic, uint64_t since)
{
    tl_total *total = tl_totals_get(totals, topic);
    if (total && (!total->open++ || since < total->oldest))
        total->oldest = since;
}

static void count_open_tasks(tl_totals *totals)
{
    const tl_open_task *task;
    for (size_t i = 0; (task = tl_task_at(i)); i++) {
        bool open = TL_ACQUIRE(task->state) & TL_TASK_FLAGS; /* these pair with task.c */
        uint64_t started = TL_GET(task->started);
        if (open && started >= forked_at)
            count_open(totals, TL_ACQUIRE(task->topic), started);
    }
}

/* A queue that nothing has touched since a reset may be the very one that is stuck. */
static bool is_idle_queue(const tl_topic *topic)
{
    const tally_queue *queue = (const tally_queue *)topic;
    return topic->kind == TL_QUEUES && queue->open && !queue->inherited;
}

static void collect(tl_arena *arena, const tl_span_thread *threads, const tl_epoch *epoch,
                    tl_run_flow *flow)
{
    static void (*const readers[TL_TOPIC_KINDS])(const reading *, const tl_total *) = {
        read_task, read_queue, read_gauge};
    tl_totals totals = {0};
    tl_totals_add(&totals, &ended);
    for (const tl_span_thread *thread = threads; thread; thread = thread->next)
        if (thread->generation == epoch->generation)
            tl_totals_add_thread(&totals, thread);
    count_open_tasks(&totals);
    const reading r = {arena, flow, epoch->start, tl_ticks(NULL)};
    const tl_topic *topic;
    for (size_t i = 0; epoch->start && (topic = tl_topic_at(i)); i++) {
        const tl_total *total = is_idle_queue(topic) ? tl_totals_get(&totals, topic)
                                : totals.by_index    ? totals.by_index[i]
                                                     : NULL;
        if (total)
            readers[topic->kind](&r, total);
    }
    tl_locks_collect(arena, flow);
    arena->failed |= totals.arena.failed;
    tl_totals_free(&totals);
}

static void retire(const tl_span_thread *thread)
{
    tl_totals_add_thread(&ended, thread);
    if (ended.arena.failed)
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    ended.arena.failed = false;
}

static void forget(void)
{
    tl_totals_free(&ended);
    if (!is_forking) /* the child gets a new journal, and may still have the parent's */
        tl_locks_forget();
    is_forking = false;
    tl_topic *topic;
    for (size_t i = 0; (topic = tl_topic_at(i)); i++) {
        if (topic->kind == TL_QUEUES) {
            tally_queue *queue = (tally_queue *)topic;
            queue->max_depth = tl_depth(queue->in, queue->out);
            tl_level_history_forget(&queue->history);
            tl_notes_forget(&queue->notes);
        } else if (topic->kind == TL_GAUGES) {
            tl_flow_gauge *gauge = (tl_flow_gauge *)topic;
            gauge->min = gauge->max = NAN;
            tl_level_history_forget(&gauge->history);
            tl_notes_forget(&gauge->notes);
        }
    }
}

static void in_child(void)
{
    is_forking = true;
    forked_at = tl_ticks(NULL);
    tl_topics_after_fork();
    tl_topic *topic;
    for (size_t i = 0; (topic = tl_topic_at(i)); i++) {
        if (topic->kind == TL_QUEUES) {
            ((tally_queue *)topic)->inherited = true;
            tl_level_history_after_fork(&((tally_queue *)topic)->history);
        } else if (topic->kind == TL_GAUGES) {
            tl_level_history_after_fork(&((tl_flow_gauge *)topic)->history);
        }
    }
}

/* Tasks and queues keep their figures beside each thread's spans, so the profiler gathers them. */
void tl_flow_register(void)
{
    static const tl_span_extension beside_spans = {
        .retire = retire, .forget = forget, .in_child = in_child, .collect = collect};
    tl_extension = &beside_spans;
}
