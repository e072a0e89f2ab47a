#include "core/run/flow.h"

/* Processes share no clock, so a merged history is always that of one part. */
static const tl_field point_fields[] = {
    TL_FIELD(tl_point, time, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_point, value, TL_NUMBER, TL_ALWAYS),
};
static const tl_shape point_shape = TL_SHAPE(tl_point, point_fields);

static const tl_field task_fields[] = {
    TL_FIELD(tl_run_task, name, TL_STRING, TL_REQUIRED, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_task, started, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_task, done, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_task, cancelled, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_task, open, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_task, resumes, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_task, migrations, TL_INTEGER),
    TL_FIELD(tl_run_task, running, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
    TL_FIELD(tl_run_task, waiting, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
    TL_FIELD(tl_run_task, latency, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
    TL_FIELD(tl_run_task, oldest_open, TL_NUMBER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_task, metrics, TL_AMOUNTS),
};
const tl_shape tl_task_shape = TL_SHAPE(tl_run_task, task_fields);

static const tl_field note_fields[] = {
    TL_FIELD(tl_run_note, text, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_note, time, TL_NUMBER),
};
static const tl_shape note_shape = TL_SHAPE(tl_run_note, note_fields);

static const tl_field queue_fields[] = {
    TL_FIELD(tl_run_queue, name, TL_STRING, TL_REQUIRED, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_queue, stream, TL_BOOLEAN),
    TL_FIELD(tl_run_queue, closed, TL_BOOLEAN, TL_ALWAYS, .merge = TL_IF_AGREED),
    TL_FIELD(tl_run_queue, instances, TL_INTEGER),
    TL_FIELD(tl_run_queue, capacity, TL_INTEGER, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_queue, sent, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_queue, received, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_queue, dropped, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_queue, bytes, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_queue, depth, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_queue, max_depth, TL_INTEGER, TL_ALWAYS, .merge = TL_OF_LEADER, .leads = true),
    TL_FIELD(tl_run_queue, lifetime, TL_NUMBER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_queue, rate, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_queue, wait, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
    TL_FIELD(tl_run_queue, blocked, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
    TL_FIELD(tl_run_queue, starved, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
    TL_FIELD(tl_run_queue, receivers, TL_INTEGER),
    TL_FIELD(tl_run_queue, receivers_blocked, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_queue, receivers_locked, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_queue, history, TL_ARRAY, TL_OPTIONAL, &point_shape, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_queue, notes, TL_ARRAY, TL_OPTIONAL, &note_shape, .merge = TL_OF_LEADER),
};
const tl_shape tl_queue_shape = TL_SHAPE(tl_run_queue, queue_fields);

static const tl_field lock_fields[] = {
    TL_FIELD(tl_run_lock, name, TL_STRING, TL_REQUIRED, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_lock, kind, TL_STRING),
    TL_FIELD(tl_run_lock, site, TL_STRING),
    TL_FIELD(tl_run_lock, acquired, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_lock, contended, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_lock, shared, TL_INTEGER),
    TL_FIELD(tl_run_lock, failed, TL_INTEGER),
    TL_FIELD(tl_run_lock, waiting, TL_INTEGER),
    TL_FIELD(tl_run_lock, longest_waiting, TL_NUMBER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_lock, wait, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
    TL_FIELD(tl_run_lock, hold, TL_OBJECT, TL_OPTIONAL, &tl_durations_shape),
};
const tl_shape tl_lock_shape = TL_SHAPE(tl_run_lock, lock_fields);

static const tl_field gauge_fields[] = {
    TL_FIELD(tl_run_gauge, name, TL_STRING, TL_REQUIRED, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_gauge, value, TL_NUMBER, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_gauge, min, TL_NUMBER, .merge = TL_LEAST),
    TL_FIELD(tl_run_gauge, max, TL_NUMBER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_gauge, text, TL_STRING, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_gauge, updates, TL_INTEGER, TL_ALWAYS, .leads = true),
    TL_FIELD(tl_run_gauge, history, TL_ARRAY, TL_OPTIONAL, &point_shape, .merge = TL_OF_LEADER),
};
static const tl_shape gauge_shape = TL_SHAPE(tl_run_gauge, gauge_fields);

static const tl_field thread_usage_fields[] = {
    TL_FIELD(tl_thread_usage, state, TL_STRING),
    TL_FIELD(tl_thread_usage, cpu_time, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_thread_usage, cpu_now, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_thread_usage, cpu_peak, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_thread_usage, cpu_mean, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_thread_usage, voluntary_switches, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_thread_usage, involuntary_switches, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_thread_usage, alloc_bytes, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_thread_usage, freed_bytes, TL_NUMBER, TL_ALWAYS),
};
const tl_shape tl_thread_usage_shape = TL_SHAPE(tl_thread_usage, thread_usage_fields);

static const tl_field process_fields[] = {
    TL_FIELD(tl_run_process, pid, TL_INTEGER, .merge = TL_IF_AGREED),
    TL_FIELD(tl_run_process, running, TL_BOOLEAN),
    TL_FIELD(tl_run_process, rss, TL_NUMBER, TL_ALWAYS, .merge = TL_GREATEST),
    TL_FIELD(tl_run_process, peak_rss, TL_NUMBER, TL_ALWAYS, .merge = TL_GREATEST),
    TL_FIELD(tl_run_process, cpu_time, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_run_process, heap_missing, TL_STRING),
};
const tl_shape tl_process_shape = TL_SHAPE(tl_run_process, process_fields);

static const tl_field flow_fields[] = {
    TL_FIELD(tl_run_flow, tasks, TL_ARRAY, TL_OPTIONAL, &tl_task_shape),
    TL_FIELD(tl_run_flow, queues, TL_ARRAY, TL_OPTIONAL, &tl_queue_shape),
    TL_FIELD(tl_run_flow, locks, TL_ARRAY, TL_OPTIONAL, &tl_lock_shape),
    TL_FIELD(tl_run_flow, gauges, TL_ARRAY, TL_OPTIONAL, &gauge_shape),
    TL_FIELD(tl_run_flow, process, TL_OBJECT, TL_OPTIONAL, &tl_process_shape),
};
const tl_shape tl_flow_shape = TL_SHAPE(tl_run_flow, flow_fields);
