#include "runtime/flow/topic.h"

#include "runtime/process/lock.h"
#include "runtime/span/names.h"

enum { CACHE_LINE = 64, NAMES = TL_FIRST_NAME + TL_MOST_NAMES + 1 };

static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;
static tl_arena arena;
static size_t count;
static tl_topic *_Atomic topics[TL_MOST_TOPICS];
static _Atomic uint16_t by_name[TL_TOPIC_KINDS][NAMES]; /* an index, plus one */

tl_topic *tl_topic_at(size_t index)
{
    return index < TL_MOST_TOPICS ? TL_ACQUIRE(topics[index]) : NULL; /* pairs with `add` */
}

static tl_topic *find(tl_topic_kind kind, uint32_t name)
{
    return tl_topic_at((size_t)TL_ACQUIRE(by_name[kind][name]) - 1);
}

tl_topic *tl_topic_find(tl_topic_kind kind, const char *name)
{
    return find(kind, tl_name_find(name ? name : "(null)"));
}

static void *allocate(size_t size)
{
    char *bytes = tl_arena_alloc(&arena, 1, size + CACHE_LINE);
    if (!bytes)
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    return bytes ? bytes + (0 - (uintptr_t)bytes) % CACHE_LINE : NULL;
}

void *tl_flow_alloc(size_t size)
{
    TL_HOLD(&writers);
    return allocate(size);
}

static tl_topic *add(tl_topic start, size_t size, void (*fill)(tl_topic *, const void *),
                     const void *ctx)
{
    tl_topic *topic = count < TL_MOST_TOPICS ? allocate(size) : NULL;
    if (!topic)
        return NULL;
    *topic = start;
    topic->index = (uint32_t)count++;
    if (fill)
        fill(topic, ctx);
    TL_RELEASE(topics[topic->index], topic);
    TL_RELEASE(by_name[topic->kind][topic->name], (uint16_t)(topic->index + 1));
    return topic;
}

tl_topic *tl_topic_get(tl_topic_kind kind, const char *name, size_t size,
                       void (*fill)(tl_topic *topic, const void *ctx), const void *ctx)
{
    uint32_t given = tl_name_add(name ? name : "(null)");
    TL_HOLD(&writers);
    tl_topic *topic = find(kind, given);
    if (topic)
        return topic;
    uint32_t used = count < TL_NAMED_TOPICS ? given : TL_OTHER_NAMES;
    if (used == TL_OTHER_NAMES)
        tl_span_troubles[TL_TOO_MANY_TOPICS] = true;
    topic = find(kind, used);
    if (!topic)
        topic = add((tl_topic){.kind = kind, .name = used}, size, fill, ctx);
    if (topic)
        TL_RELEASE(by_name[kind][given], (uint16_t)(topic->index + 1));
    return topic;
}

/* Another thread may have been half way through adding one. */
void tl_topics_after_fork(void)
{
    writers = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    arena = (tl_arena){0};
    for (count = 0; tl_topic_at(count);)
        count++;
}
