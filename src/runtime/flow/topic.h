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

/* NULL if there is none yet. It takes no lock. */
tl_topic *tl_topic_find(tl_topic_kind kind, const char *name);

/* Makes it if need be, of `size` zeroed bytes, which `fill` sees before any other thread can. NULL
 * when memory is out. */
tl_topic *tl_topic_get(tl_topic_kind kind, const char *name, size_t size,
                       void (*fill)(tl_topic *topic, const void *ctx), const void *ctx);

/* The topics by index, then NULL. */
tl_topic *tl_topic_at(size_t index);

/* Zeroed memory that lasts as long as the process, or NULL. Not for `fill`. */
void *tl_flow_alloc(size_t size);

void tl_topics_after_fork(void);

#endif
