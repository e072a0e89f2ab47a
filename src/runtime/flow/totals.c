#include "runtime/flow/totals.h"

tl_total *tl_totals_get(tl_totals *totals, const tl_topic *topic)
{
    if (!totals->by_index &&
        !(totals->by_index = tl_arena_alloc(&totals->arena, TL_MOST_TOPICS, sizeof(void *))))
        return NULL;
    tl_total **place = &totals->by_index[topic->index];
    if (!*place && (*place = tl_arena_alloc(&totals->arena, 1, sizeof **place))) {
        (*place)->sum.topic = topic;
        for (int i = 0; i < TL_SHARE_DURATIONS; i++)
            (*place)->sum.durations[i].min = INT64_MAX;
    }
    return *place;
}

static void add_stat(tl_arena *arena, tl_stat *into, const tl_stat *from)
{
    for (unsigned o = 0; o < TL_OCTAVES; o++) {
        const _Atomic uint64_t *octave = TL_ACQUIRE(from->octaves[o]); /* pairs with record.c */
        if (octave && !TL_GET(into->octaves[o]))
            TL_SET(into->octaves[o], tl_arena_alloc(arena, TL_OCTAVE_BUCKETS, sizeof *octave));
        _Atomic uint64_t *sums = TL_GET(into->octaves[o]);
        for (unsigned b = 0; octave && sums && b < TL_OCTAVE_BUCKETS; b++)
            TL_ADD(sums[b], TL_GET(octave[b]));
    }
    int64_t min = TL_GET(from->min), max = TL_GET(from->max);
    TL_ADD(into->sum, TL_GET(from->sum));
    TL_ADD(into->squares, TL_GET(from->squares));
    TL_SET(into->min, TL_MIN(TL_GET(into->min), min));
    TL_SET(into->max, TL_MAX(TL_GET(into->max), max));
}

static tl_total *add_share(tl_totals *totals, const tl_share *share)
{
    tl_total *total = tl_totals_get(totals, share->topic);
    for (int i = 0; total && i < TL_SHARE_COUNTS; i++)
        TL_ADD(total->sum.counts[i], TL_GET(share->counts[i]));
    for (int i = 0; total && i < TL_SHARE_DURATIONS; i++)
        add_stat(&totals->arena, &total->sum.durations[i], &share->durations[i]);
    return total;
}

/* The acquires pair with probe.c. */
void tl_totals_add_thread(tl_totals *totals, const tl_span_thread *thread)
{
    const tl_flow_thread *flow = __atomic_load_n(&thread->flow, __ATOMIC_ACQUIRE);
    for (const tl_share *share = flow ? TL_ACQUIRE(flow->first) : NULL; share;
         share = share->next) {
        tl_total *total = add_share(totals, share);
        if (total && share->topic->kind == TL_QUEUES && TL_GET(share->counts[TL_RECEIVED]))
            total->receivers++;
    }
}

void tl_totals_add(tl_totals *totals, const tl_totals *more)
{
    for (size_t i = 0; more->by_index && tl_topic_at(i); i++) {
        const tl_total *from = more->by_index[i];
        tl_total *total = from ? add_share(totals, &from->sum) : NULL;
        if (total)
            total->receivers += from->receivers;
    }
    totals->arena.failed |= more->arena.failed;
}

void tl_totals_free(tl_totals *totals)
{
    tl_arena_free(&totals->arena);
    totals->by_index = NULL;
}
