#include "span/ended.h"

#include <string.h>

enum { COMPACT_EVERY = 64 };

/* Each merge leaves behind the calls that it replaced, and an arena frees all or nothing. */
static void compact(tl_ended *ended)
{
    tl_arena old = ended->pool_arena;
    tl_run_spans spans = ended->pool.spans;
    ended->pool_arena = (tl_arena){0};
    ended->pool = (tl_span_merger){.arena = &ended->pool_arena};
    tl_merger_add(&ended->pool, &spans);
    tl_arena_free(&old);
}

static bool add_to_pool(tl_ended *ended, const tl_run_spans *spans)
{
    tl_run_thread *pooled = &ended->threads[TL_ENDED_APART];
    if (pooled->pooled++ % COMPACT_EVERY == 0)
        compact(ended);
    tl_merger_add(&ended->pool, spans);
    tl_spans_settle(&ended->pool.spans);
    pooled->ended = true;
    pooled->spans = ended->pool.spans;
    ended->count = TL_ENDED_APART + 1;
    return !ended->pool_arena.failed;
}

bool tl_ended_add(tl_ended *ended, const tl_run_thread *thread)
{
    if (ended->count >= TL_ENDED_APART)
        return add_to_pool(ended, &thread->spans);
    tl_span_merger copy = {.arena = &ended->arena};
    tl_merger_add(&copy, &thread->spans);
    ended->threads[ended->count++] =
        (tl_run_thread){.name = tl_arena_copy(copy.arena, thread->name),
                        .id = thread->id,
                        .ended = true,
                        .spans = copy.spans};
    return !ended->arena.failed;
}

void tl_ended_free(tl_ended *ended)
{
    tl_arena_free(&ended->arena);
    tl_arena_free(&ended->pool_arena);
    memset(ended, 0, sizeof *ended);
}
