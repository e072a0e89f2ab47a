#include "runtime/flow/task_pool.h"

enum { INDEX_BITS = 20, MOST_TASKS = 1 << INDEX_BITS, CHUNK = 512 };

static void *_Atomic chunks[MOST_TASKS / CHUNK];
static _Atomic uint32_t made;
/* The low half is an index plus one. The high half counts changes, so that a stale swap fails. */
static _Atomic uint64_t first_free;

static tl_open_task *record_at(size_t index)
{
    tl_open_task *chunk = chunks[index / CHUNK];
    return chunk ? chunk + index % CHUNK : NULL;
}

tl_open_task *tl_task_at(size_t index)
{
    return index < made ? record_at(index) : NULL;
}

tl_open_task *tl_task_of(uint64_t token)
{
    return token ? record_at(token % MOST_TASKS) : NULL;
}

static uint64_t changed(uint64_t head, uint32_t next)
{
    return ((head >> 32) + 1) << 32 | next;
}

/* These give an index plus one, or 0. */

static uint32_t reuse(void)
{
    uint64_t head = first_free;
    while ((uint32_t)head &&
           !atomic_compare_exchange_weak(
               &first_free, &head, changed(head, TL_GET(record_at((uint32_t)head - 1)->next_free))))
        continue;
    return (uint32_t)head;
}

static uint32_t make(void)
{
    uint32_t index = made;
    do {
        if (index == MOST_TASKS) {
            tl_span_troubles[TL_TOO_MANY_TASKS] = true;
            return 0;
        }
        if (!tl_map_once(&chunks[index / CHUNK], CHUNK * sizeof(tl_open_task))) {
            tl_span_troubles[TL_OUT_OF_MEMORY] = true;
            return 0;
        }
    } while (!atomic_compare_exchange_weak(&made, &index, index + 1));
    return index + 1;
}

tl_open_task *tl_task_take(uint64_t *token)
{
    uint32_t place = reuse();
    if (!place && !(place = make()))
        return NULL;
    tl_open_task *task = record_at(place - 1);
    /* A token is the record's index, under a count of its uses that makes older tokens stale. */
    uint64_t uses = TL_GET(task->state) >> TL_TASK_FLAG_BITS >> INDEX_BITS;
    *token = ((uses + 1) << INDEX_BITS | (place - 1)) & UINT64_MAX >> TL_TASK_FLAG_BITS;
    return task;
}

void tl_task_give_back(tl_open_task *task)
{
    uint64_t state = TL_GET(task->state) & ~(uint64_t)TL_TASK_FLAGS, head = first_free;
    uint32_t place = (uint32_t)((state >> TL_TASK_FLAG_BITS) % MOST_TASKS) + 1;
    TL_RELEASE(task->state, state);
    do
        TL_SET(task->next_free, (uint32_t)head);
    while (!atomic_compare_exchange_weak(&first_free, &head, changed(head, place)));
}
