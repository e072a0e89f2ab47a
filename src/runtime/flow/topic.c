#include "runtime/flow/topic.h"

#include "runtime/flow/probe.h"
#include "runtime/process/lock.h"
#include "runtime/span/names.h"

static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;
static tl_arena arena;
static size_t count;
static tl_topic *_Atomic topics[TL_MOST_TOPICS];
static _Atomic uint16_t by_name[TL_TOPIC_KINDS][TL_NAME_NUMBERS]; /* an index, plus one */

tl_topic *tl_topic_at(size_t index)
{
    return index < TL_MOST_TOPICS ? TL_ACQUIRE(topics[index]) : NULL; /* pairs with `add` */
}

static tl_topic *find(tl_topic_kind kind, uint32_t name)
{
    return tl_topic_at((size_t)TL_ACQUIRE(by_name[kind][name]) - 1);
}

static void *allocate(size_t size)
{
    char *bytes = tl_arena_alloc(&arena, 1, size + TL_CACHE_LINE);
    if (!bytes)
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    return bytes ? bytes + (0 - (uintptr_t)bytes) % TL_CACHE_LINE : NULL;
}

void *tl_flow_alloc(size_t size)
{
    TL_HOLD(&writers);
    return allocate(size);
}

static tl_topic *add(const tl_topic_type *type, uint32_t name)
{
    tl_topic *topic = count < TL_MOST_TOPICS ? allocate(type->size) : NULL;
    if (!topic)
        return NULL;
    *topic = (tl_topic){type->kind, name, (uint32_t)count++};
    if (type->fill)
        type->fill(topic);
    TL_RELEASE(topics[topic->index], topic);
    TL_RELEASE(by_name[topic->kind][name], (uint16_t)(topic->index + 1));
    return topic;
}

typedef struct topic_request {
    const tl_topic_type *type;
    const char *name;
    tl_topic *topic; /* the result */
} topic_request;

static void find_or_add(void *argument)
{
    topic_request *request = argument;
    tl_topic_kind kind = request->type->kind;
    uint32_t given = tl_name_add(request->name);
    TL_HOLD(&writers);
    if ((request->topic = find(kind, given)))
        return;
    uint32_t used = count < TL_NAMED_TOPICS ? given : TL_OTHER_NAMES;
    if (used == TL_OTHER_NAMES)
        tl_span_troubles[TL_TOO_MANY_TOPICS] = true;
    if ((request->topic = find(kind, used)) || (request->topic = add(request->type, used)))
        TL_RELEASE(by_name[kind][given], (uint16_t)(request->topic->index + 1));
}

tl_topic *tl_topic_get(tl_span_thread *thread, const tl_topic_type *type, const char *name)
{
    name = name ? name : "(null)";
    tl_topic *topic = find(type->kind, tl_name_find(name));
    if (TL_LIKELY(topic))
        return topic;
    tl_flow_register();
    topic_request request = {type, name, NULL};
    tl_run_aside(thread, find_or_add, &request);
    return request.topic;
}

/* Another thread may have been half way through adding one. */
void tl_topics_after_fork(void)
{
    writers = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    arena = (tl_arena){0};
    for (count = 0; tl_topic_at(count);)
        count++;
}
