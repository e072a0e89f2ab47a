/* The user's own arenas and pools. */
#include "runtime/heap/trace.h"
#include <tally/heap.h>

typedef struct __attribute__((may_alias)) pool_state {
    uint32_t generation; /* of the journal that the rest refers to */
    uint32_t id, name, blocks;
    int64_t countdown;
    uint64_t random;
} pool_state;
_Static_assert(sizeof(pool_state) <= sizeof((tally_pool){0}.private_),
               "it lives in the user's struct");

static bool is_current(const pool_state *s)
{
    return tl_tracing() && s->generation == tl_trace.generation;
}

static void introduce(const char *name, pool_state *s)
{
    static _Atomic uint32_t latest_id;
    *s = (pool_state){.generation = tl_trace.generation,
                      .name = tl_journal_name(tl_trace.journal, name ? name : "pool"),
                      .random = tl_trace_seed(s)};
    while (!s->id)
        s->id = ++latest_id;
    s->countdown = tl_odds_gap(tl_trace.journal->head->rate, &s->random);
}

TL_HOOK_CODE void tally_pool_alloc(tally_pool *pool, const void *block, size_t size)
{
    if (!tl_tracing() || !pool || !block)
        return;
    pool_state *s = (pool_state *)pool->private_;
    if (!is_current(s))
        introduce(pool->name, s);
    if (!s->name)
        return;
    tl_name_entry *totals = tl_journal_at(tl_trace.journal, s->name);
    bool is_first =
        atomic_fetch_add_explicit(&totals->allocs, 1, memory_order_relaxed) < TL_FIRST_TAKEN;
    atomic_fetch_add_explicit(&totals->bytes, size, memory_order_relaxed);
    if (!is_first && size < tl_trace.certain &&
        (s->countdown -= (int64_t)size + TL_CALL_LENGTH) >= 0)
        return;
    s->countdown = tl_odds_gap(tl_trace.journal->head->rate, &s->random);
    tl_trace_take_stack(block, size, &(tl_owner){s->id, s->name, &s->blocks, is_first});
}

void tally_pool_free(tally_pool *pool, const void *block)
{
    pool_state *s = pool ? (pool_state *)pool->private_ : NULL;
    if (!s || !is_current(s) || !tl_block_may_be_sampled(block) || !tl_trace_lock())
        return;
    tl_sampled_block found = tl_blocks_take((uintptr_t)block, s->id, &s->blocks);
    tl_trace_count_death(&found);
    tl_trace_unlock();
}

void tally_pool_reset(tally_pool *pool)
{
    pool_state *s = pool ? (pool_state *)pool->private_ : NULL;
    if (!s || !is_current(s) || !s->blocks || !tl_trace_lock())
        return;
    for (tl_sampled_block found; (found = tl_blocks_take_any(&s->blocks)).stack;)
        tl_trace_count_death(&found);
    tl_trace_unlock();
}
