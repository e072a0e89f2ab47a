#include "runtime/span/ended.h"

#include <math.h>
#include <string.h>

enum { COMPACT_EVERY = 64 };

tl_run_thread tl_thread_row_copy(tl_arena *arena, tl_run_thread thread, bool brief)
{
    tl_span_merger copy = {.arena = arena, .brief = brief};
    tl_merger_add(&copy, &thread.spans);
    thread.spans = copy.spans;
    thread.name = tl_arena_copy(arena, thread.name);
    thread.usage = thread.usage ? tl_arena_dup(arena, thread.usage, 1, sizeof *thread.usage) : NULL;
    return thread;
}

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

static void add_usage(tl_thread_usage *sum, const tl_thread_usage *usage)
{
    sum->cpu_peak = sum->cpu_mean = NAN;
    sum->cpu_time += usage->cpu_time;
    sum->voluntary_switches += usage->voluntary_switches;
    sum->involuntary_switches += usage->involuntary_switches;
    sum->alloc_bytes += usage->alloc_bytes;
    sum->freed_bytes += usage->freed_bytes;
}

static bool add_to_pool(tl_ended *ended, const tl_run_thread *thread)
{
    tl_run_thread *pooled = &ended->threads[TL_ENDED_APART];
    if (pooled->pooled)
        add_usage(&ended->pool_usage, thread->usage);
    else
        ended->pool_usage = *thread->usage;
    if (pooled->pooled++ % COMPACT_EVERY == 0)
        compact(ended);
    tl_merger_add(&ended->pool, &thread->spans);
    tl_spans_settle(&ended->pool.spans);
    pooled->ended = true;
    pooled->usage = &ended->pool_usage;
    pooled->spans = ended->pool.spans;
    ended->count = TL_ENDED_APART + 1;
    return !ended->pool_arena.failed;
}

bool tl_ended_add(tl_ended *ended, tl_run_thread *thread)
{
    thread->ended = true;
    thread->usage->state = "ended";
    thread->usage->cpu_now = NAN;
    if (ended->count >= TL_ENDED_APART)
        return add_to_pool(ended, thread);
    ended->threads[ended->count++] = tl_thread_row_copy(&ended->arena, *thread, false);
    return !ended->arena.failed;
}

void tl_ended_free(tl_ended *ended)
{
    tl_arena_free(&ended->arena);
    tl_arena_free(&ended->pool_arena);
    memset(ended, 0, sizeof *ended);
}
