#include "runtime/span/ended.h"

#include <math.h>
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

static tl_thread_usage *copy_usage(tl_arena *arena, const tl_thread_usage *usage)
{
    tl_thread_usage *copy = usage ? tl_arena_alloc(arena, 1, sizeof *copy) : NULL;
    if (copy) {
        *copy = *usage;
        copy->state = "ended";
        copy->cpu_now = NAN;
    }
    return copy;
}

static void pool_usage(tl_ended *ended, const tl_thread_usage *usage)
{
    tl_run_thread *pooled = &ended->threads[TL_ENDED_APART];
    tl_thread_usage *sum = pooled->usage;
    if (!sum) {
        pooled->usage = copy_usage(&ended->arena, usage);
    } else if (usage) {
        sum->cpu_peak = sum->cpu_mean = NAN;
        sum->cpu_time += usage->cpu_time;
        sum->voluntary_switches += usage->voluntary_switches;
        sum->involuntary_switches += usage->involuntary_switches;
        sum->alloc_bytes += usage->alloc_bytes;
        sum->freed_bytes += usage->freed_bytes;
    }
}

bool tl_ended_add(tl_ended *ended, const tl_run_thread *thread)
{
    if (ended->count >= TL_ENDED_APART) {
        pool_usage(ended, thread->usage);
        return add_to_pool(ended, &thread->spans);
    }
    tl_span_merger copy = {.arena = &ended->arena};
    tl_merger_add(&copy, &thread->spans);
    ended->threads[ended->count++] =
        (tl_run_thread){.name = tl_arena_copy(copy.arena, thread->name),
                        .id = thread->id,
                        .ended = true,
                        .usage = copy_usage(copy.arena, thread->usage),
                        .spans = copy.spans};
    return !ended->arena.failed;
}

void tl_ended_free(tl_ended *ended)
{
    tl_arena_free(&ended->arena);
    tl_arena_free(&ended->pool_arena);
    memset(ended, 0, sizeof *ended);
}
