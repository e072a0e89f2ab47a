/* A topic is one row of the report: all the tasks, queues or gauges of one name.
 *
 * Each thread keeps its own share of a topic's figures, so that counting needs no atomic add. */
#ifndef TL_RUNTIME_FLOW_TOPIC_H
#define TL_RUNTIME_FLOW_TOPIC_H

#include "runtime/span/state.h"

typedef enum tl_topic_kind { TL_TASKS, TL_QUEUES, TL_GAUGES, TL_TOPIC_KINDS } tl_topic_kind;

enum { TL_NAMED_TOPICS = 4000, TL_MOST_TOPICS = TL_NAMED_TOPICS + TL_TOPIC_KINDS };

/* What a share's counts and durations mean. A task has these counts, and then these durations. */
enum { TL_STARTED, TL_DONE, TL_CANCELLED, TL_RESUMES, TL_MIGRATIONS };
enum { TL_RUNNING, TL_WAITING, TL_LATENCY };

/* A queue has these counts, and then these durations. TL_GUESSED counts interpolated waits. */
enum { TL_OPENED, TL_SENT, TL_RECEIVED, TL_DROPPED, TL_BYTES, TL_GUESSED };
enum { TL_RECEIVER_BLOCKED = TL_GUESSED + 1, TL_RECEIVER_LOCKED }; /* in nanoseconds */
enum { TL_IN_QUEUE, TL_BLOCKED, TL_STARVED };

/* A gauge has one count. */
enum { TL_UPDATES };

enum { TL_SHARE_COUNTS = 8, TL_SHARE_DURATIONS = 3 };

typedef struct tl_share {
    _Atomic uint64_t counts[TL_SHARE_COUNTS];
    const struct tl_topic *topic;
    struct tl_share *next, *next_queue; /* of the same thread */
    tl_stat durations[TL_SHARE_DURATIONS];
} tl_share;

/* The start of a larger struct, which depends on its kind. It is never freed. */
typedef struct tl_topic {
    tl_topic_kind kind;
    uint32_t name, index;
} tl_topic;

/* How to make a topic: `size` zeroed bytes, which `fill` sees before any other thread can. */
typedef struct tl_topic_type {
    tl_topic_kind kind;
    size_t size;
    void (*fill)(tl_topic *topic); /* may be NULL */
} tl_topic_type;

/* The topic of this kind and name, or NULL when memory is out. Only making a new one takes a lock,
 * and that is kept out of the spans of `thread`, which may be NULL. */
tl_topic *tl_topic_get(tl_span_thread *thread, const tl_topic_type *type, const char *name);

/* The topics by index, then NULL. */
tl_topic *tl_topic_at(size_t index);

/* Zeroed memory that lasts as long as the process, or NULL. Not for `fill`. */
void *tl_flow_alloc(size_t size);

void tl_topics_after_fork(void);

#endif
