/* The part of a run that tells where a concurrent program waits.
 *
 * Moments are in nanoseconds since the profile began. A tl_durations is NULL if there were none. */
#ifndef TL_CORE_RUN_FLOW_H
#define TL_CORE_RUN_FLOW_H

#include "core/run/spread.h"

/* A level through the whole run, in rising order of time. The points thin out as the run goes on,
 * so there are at most TL_MOST_POINTS. */
enum { TL_MOST_POINTS = 128 };
typedef struct tl_point {
    double time, value;
} tl_point;
typedef TL_LIST(tl_point) tl_history;

/* All the tasks of one name. */
typedef struct tl_run_task {
    const char *name;
    uint64_t started, done, cancelled, open;
    uint64_t resumes;
    uint64_t migrations; /* resumes on another thread than the one before */
    /* One value for each task that has ended. Running and waiting add up to the latency. */
    tl_durations *running, *waiting, *latency;
    double oldest_open; /* the age of the oldest that is still open */
    tl_amounts metrics; /* the totals of the meter's other metrics, while they ran */
} tl_run_task;

typedef struct tl_run_note {
    const char *text;
    double time;
} tl_run_note;

/* All the queues of one name. A stream has only one end, so it has no depth and no `wait`. */
typedef struct tl_run_queue {
    const char *name;
    bool stream, closed;
    uint64_t instances, capacity; /* the capacity is 0 if it was not given */
    uint64_t sent, received, dropped, bytes;
    uint64_t depth, max_depth;
    double lifetime;       /* from its opening to its closing, or to the end of the run */
    double rate;           /* items sent each second of that */
    tl_durations *wait;    /* of items in the queue */
    tl_durations *blocked; /* of senders, while it was full; of a stream's reader or writer */
    tl_durations *starved; /* of receivers, while it was empty */
    uint64_t receivers;    /* threads that took items from it */
    /* The time that they spent blocked in sending, and waiting for locks, while it was open. */
    double receivers_blocked, receivers_locked;
    tl_history history;         /* of its depth */
    TL_LIST(tl_run_note) notes; /* the latest first */
} tl_run_queue;

/* All the locks of one name. */
typedef struct tl_run_lock {
    const char *name;
    const char *kind; /* "mutex" or "rwlock" */
    const char *site; /* where it was first taken */
    uint64_t acquired, contended;
    uint64_t shared;  /* the acquisitions that were for reading */
    uint64_t failed;  /* tries and timed waits that did not get it */
    uint64_t waiting; /* threads that are still waiting, which no other figure counts */
    double longest_waiting;
    tl_durations *wait; /* one value for each time that it was contended */
    tl_durations *hold;
} tl_run_lock;

/* A number or a text that the program sets. */
typedef struct tl_run_gauge {
    const char *name;
    double value, min, max; /* NaN for a text */
    const char *text;
    uint64_t updates;
    tl_history history;
} tl_run_gauge;

/* What the kernel and the allocator say of a thread. A figure that could not be read is NaN. */
typedef struct tl_thread_usage {
    const char *state; /* "running", "sleeping", "disk wait", "stopped" or "ended" */
    double cpu_time;
    /* Shares of one processor: since the last snapshot, the most between any two, and in all. */
    double cpu_now, cpu_peak, cpu_mean;
    double voluntary_switches, involuntary_switches;
    double alloc_bytes, freed_bytes;
} tl_thread_usage;

typedef struct tl_run_process {
    uint64_t pid;
    bool running; /* this is a snapshot, and the program carried on */
    double rss, peak_rss, cpu_time;
    const char *heap_missing; /* why threads have no bytes allocated or freed */
} tl_run_process;

typedef struct tl_run_flow {
    TL_LIST(tl_run_task) tasks;
    TL_LIST(tl_run_queue) queues;
    TL_LIST(tl_run_lock) locks;
    TL_LIST(tl_run_gauge) gauges;
    tl_run_process *process;
} tl_run_flow;

extern const tl_shape tl_flow_shape, tl_task_shape, tl_queue_shape, tl_lock_shape,
    tl_thread_usage_shape, tl_process_shape;

static inline bool tl_flow_is_empty(const tl_run_flow *flow)
{
    return !flow->tasks.count && !flow->queues.count && !flow->locks.count && !flow->gauges.count;
}

#endif
