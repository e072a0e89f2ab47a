/* Adds up the threads' tasks, queues and gauges for a report, and follows resets and forks. */
#include "runtime/span/collect.h"
#include "runtime/flow/gauge.h"
#include "runtime/flow/lock_thread.h"
#include "runtime/flow/queue.h"
#include "runtime/flow/task_pool.h"
#include "runtime/span/names.h"
#include "runtime/span/registry.h"
#include <math.h>

/* The sum of many threads' shares of a topic. */
typedef struct topic_total {
    bool is_used;
    uint64_t counts[TL_SHARE_COUNTS];
    tl_durations *durations[TL_SHARE_DURATIONS];
    uint64_t receivers;    /* the threads that took from a queue */
    uint64_t open, oldest; /* tasks that have yet to end, and when the first of them began */
} topic_total;

/* By the topic's index. */
typedef TL_LIST(topic_total) topic_totals;

static topic_totals ended; /* of the threads that have gone */
static tl_arena ended_arena;
static uint64_t forked_at; /* tasks that started before it are the parent's */

typedef struct flow_reading {
    tl_arena *arena;
    tl_run_flow *flow;
    uint64_t start, now; /* the epoch's start, in fine nanoseconds; and the present, in ticks */
} flow_reading;

/* NULL when memory is out. */
static topic_total *total_of(tl_arena *arena, topic_totals *totals, const tl_topic *topic)
{
    while (totals->count <= topic->index)
        if (!TL_PUSH(arena, totals))
            return NULL;
    totals->items[topic->index].is_used = true;
    return &totals->items[topic->index];
}

static void add_share(tl_arena *arena, tl_arena *scratch, topic_total *total, const tl_share *share)
{
    for (int i = 0; i < TL_SHARE_COUNTS; i++)
        total->counts[i] += TL_GET(share->counts[i]);
    total->receivers += share->topic->kind == TL_QUEUES && TL_GET(share->counts[TL_RECEIVED]);
    for (int i = 0; i < TL_SHARE_DURATIONS; i++) {
        tl_durations own = {.total = (double)TL_GET(share->durations[i].sum)};
        own.spread = tl_stat_read(scratch, &share->durations[i], NULL, &own.histogram);
        tl_durations_merge(arena, &total->durations[i], own.spread.count ? &own : NULL);
    }
}

/* The thread may carry on meanwhile. The acquires pair with probe.c. */
static void add_thread(tl_arena *arena, topic_totals *totals, const tl_span_thread *thread)
{
    tl_arena scratch = {0};
    const tl_flow_thread *flow = __atomic_load_n(&thread->flow, __ATOMIC_ACQUIRE);
    for (const tl_share *share = flow ? TL_ACQUIRE(flow->first) : NULL; share;
         share = share->next) {
        topic_total *total = total_of(arena, totals, share->topic);
        if (total)
            add_share(arena, &scratch, total, share);
        arena->failed |= scratch.failed;
        tl_arena_reuse(&scratch);
    }
    tl_arena_free(&scratch);
}

static topic_totals copy_ended(tl_arena *arena)
{
    topic_totals copies = {0};
    TL_EACH(total, &ended) {
        topic_total copy = *total;
        for (int i = 0; i < TL_SHARE_DURATIONS; i++) {
            copy.durations[i] = NULL;
            tl_durations_merge(arena, &copy.durations[i], total->durations[i]);
        }
        TL_APPEND(arena, &copies, copy);
    }
    return copies;
}

static void read_task(const flow_reading *r, const tl_topic *topic, const topic_total *total)
{
    tl_run_task *task = tl_shape_push(&tl_task_shape, r->arena, &r->flow->tasks);
    if (!task)
        return;
    task->name = tl_name_text(topic->name);
    task->started = total->counts[TL_STARTED];
    task->done = total->counts[TL_DONE];
    task->cancelled = total->counts[TL_CANCELLED];
    task->open = total->open;
    task->resumes = total->counts[TL_RESUMES];
    task->migrations = total->counts[TL_MIGRATIONS];
    task->running = total->durations[TL_RUNNING];
    task->waiting = total->durations[TL_WAITING];
    task->latency = total->durations[TL_LATENCY];
    if (total->open)
        task->oldest_open = tl_ns_since_start(r->now, tl_fine_time(total->oldest, tl_span_scale()));
}

static void read_depth(const flow_reading *r, const tally_queue *from, const topic_total *total,
                       tl_run_queue *queue)
{
    uint64_t out = from->out, deepest = from->max_depth;
    queue->depth = tl_depth(from->in, out);
    queue->max_depth = TL_MAX(deepest, queue->depth);
    queue->capacity = from->capacity * from->most_open;
    queue->wait = total->durations[TL_IN_QUEUE];
    if (queue->wait)
        queue->wait->estimated = total->counts[TL_GUESSED];
    queue->history = tl_level_history_read(
        r->arena, &from->history, r->start,
        (tl_point){tl_ns_since_start(r->now, r->start), (double)queue->depth});
    queue->receivers = total->receivers;
    queue->receivers_blocked = (double)total->counts[TL_RECEIVER_BLOCKED];
    queue->receivers_locked = (double)total->counts[TL_RECEIVER_LOCKED];
}

static void read_queue(const flow_reading *r, const tl_topic *topic, const topic_total *total)
{
    const tally_queue *from = (const tally_queue *)topic;
    tl_run_queue *queue = tl_shape_push(&tl_queue_shape, r->arena, &r->flow->queues);
    if (!queue)
        return;
    queue->name = tl_name_text(from->topic.name);
    queue->stream = from->stream;
    queue->closed = !from->open;
    queue->instances = total->counts[TL_OPENED];
    queue->sent = total->counts[TL_SENT];
    queue->received = total->counts[TL_RECEIVED];
    queue->dropped = total->counts[TL_DROPPED];
    queue->bytes = total->counts[TL_BYTES];
    double lifetime = tl_ns_since_start(queue->closed ? from->closed : r->now, r->start) -
                      tl_ns_since_start(from->opened, r->start);
    queue->lifetime = TL_MAX(lifetime, 0);
    queue->rate = lifetime > 0 ? (double)queue->sent * 1e9 / lifetime : NAN;
    queue->blocked = total->durations[TL_BLOCKED];
    queue->starved = total->durations[TL_STARVED];
    if (!queue->stream)
        read_depth(r, from, total, queue);
    tl_run_note note;
    for (unsigned age = 0; age < TL_KEPT_NOTES; age++)
        if (tl_notes_read(r->arena, &from->notes, age, r->start, &note))
            TL_APPEND(r->arena, &queue->notes, note);
}

static void read_gauge(const flow_reading *r, const tl_topic *topic, const topic_total *total)
{
    const tl_flow_gauge *from = (const tl_flow_gauge *)topic;
    tl_run_gauge gauge = {tl_name_text(from->topic.name), from->value, from->min, from->max,
                          .updates = total->counts[TL_UPDATES]};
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

static void count_open_tasks(tl_arena *arena, topic_totals *totals)
{
    const tl_open_task *task;
    for (size_t i = 0; (task = tl_task_at(i)); i++) {
        bool open = TL_ACQUIRE(task->state) & TL_TASK_FLAGS; /* these pair with task.c */
        uint64_t started = TL_GET(task->started);
        topic_total *total =
            open && started >= forked_at ? total_of(arena, totals, TL_ACQUIRE(task->topic)) : NULL;
        if (total && (!total->open++ || started < total->oldest))
            total->oldest = started;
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
    static void (*const readers[TL_TOPIC_KINDS])(const flow_reading *, const tl_topic *,
                                                 const topic_total *) = {read_task, read_queue,
                                                                         read_gauge};
    topic_totals totals = copy_ended(arena);
    for (const tl_span_thread *thread = threads; thread; thread = thread->next)
        if (thread->generation == epoch->generation)
            add_thread(arena, &totals, thread);
    count_open_tasks(arena, &totals);
    const flow_reading r = {arena, flow, epoch->start, tl_ticks(NULL)};
    const tl_topic *topic;
    for (size_t i = 0; epoch->start && (topic = tl_topic_at(i)); i++) {
        bool is_shown = is_idle_queue(topic) || (i < totals.count && totals.items[i].is_used);
        const topic_total *total = is_shown ? total_of(arena, &totals, topic) : NULL;
        if (total)
            readers[topic->kind](&r, topic, total);
    }
    tl_locks_collect(arena, flow);
}

static void retire(const tl_span_thread *thread)
{
    add_thread(&ended_arena, &ended, thread);
    if (ended_arena.failed)
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    ended_arena.failed = false;
}

static void forget(bool in_child)
{
    tl_arena_free(&ended_arena);
    ended = (topic_totals){0};
    if (in_child) {
        forked_at = tl_ticks(NULL);
        tl_topics_after_fork();
    } else { /* a child gets a new journal, and may still have the parent's */
        tl_locks_forget();
    }
    tl_topic *topic;
    for (size_t i = 0; (topic = tl_topic_at(i)); i++) {
        if (topic->kind == TL_QUEUES) {
            tally_queue *queue = (tally_queue *)topic;
            queue->inherited |= in_child;
            queue->max_depth = tl_depth(queue->in, queue->out);
            tl_level_history_forget(&queue->history, in_child);
            tl_notes_forget(&queue->notes);
        } else if (topic->kind == TL_GAUGES) {
            tl_flow_gauge *gauge = (tl_flow_gauge *)topic;
            gauge->min = gauge->max = NAN;
            tl_level_history_forget(&gauge->history, in_child);
            tl_notes_forget(&gauge->notes);
        }
    }
}

/* Tasks and queues keep their figures beside each thread's spans, so the profiler gathers them. */
void tl_flow_register(void)
{
    static const tl_span_extension beside_spans = {
        .retire = retire, .forget = forget, .collect = collect};
    tl_extension = &beside_spans;
}
