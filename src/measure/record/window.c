#include "measure/record/window.h"

#include "core/base/index.h"
#include "runtime/flow/lock_entries.h"
#include "runtime/journal/journal.h"
#include <fcntl.h>
#include <sys/mman.h>

/* The process takes no lock against us. At worst, a peak that it sets at this very moment stays. */
static void restart_peak(tl_journal_level *level)
{
    level->peak = level->live;
    level->peak_variance = level->variance;
    level->peaks++;
}

static void open_journal(const tl_journal_place *place, void *before)
{
    tl_journal_head *heap = place->head->kind == TL_JOURNAL_HEAP ? tl_journal_map(place) : NULL;
    if (heap) {
        restart_peak(&heap->level);
        restart_peak(&heap->mapped);
        munmap(heap, place->size);
    }
    tl_journal_set_add(before, place);
}

void tl_window_open(tl_journal_set *before, const char *folder)
{
    tl_journals_each(folder, O_RDWR, open_journal, before);
}

/* Entries never move, so the same one is at the same offset in both copies. */
typedef struct journal_pair {
    tl_journal_view now, before;
} journal_pair;

/* The later copy of an entry of the earlier copy, or NULL. */
static void *later(const journal_pair *pair, const void *old, size_t size)
{
    uint64_t offset = (uint64_t)((const char *)old - (const char *)pair->before.head);
    return (void *)tl_entry_at(pair->now, offset, ((const tl_entry *)old)->kind, size);
}

static void reduce(_Atomic uint64_t *count, uint64_t by)
{
    *count = *count > by ? *count - by : 0;
}

static void subtract_stack(tl_stack_entry *now, const tl_stack_entry *old)
{
    reduce(&now->samples, old->samples);
    reduce(&now->time, old->time);
    now->costs.allocs -= old->costs.allocs;
    now->costs.bytes -= old->costs.bytes;
    now->costs.short_lived =
        TL_MIN(now->costs.short_lived - old->costs.short_lived, now->costs.allocs);
    /* With no new samples, the variances stay to show that what is live is still an estimate. */
    if (now->samples) {
        now->costs.allocs_variance -= old->costs.allocs_variance;
        now->costs.bytes_variance -= old->costs.bytes_variance;
    }
}

static void subtract_thread(tl_thread_entry *now, const tl_thread_entry *old)
{
    reduce(&now->frees, old->frees);
    reduce(&now->large_bytes, old->large_bytes);
    for (size_t i = 0; i < TL_SIZE_CLASSES; i++)
        reduce(&now->large[i], old->large[i]);
    for (size_t i = 0; i < TL_SMALL_SIZES; i++)
        reduce(&now->small[i], old->small[i]);
}

/* The extremes may be from before the window, so the buckets that are left bound them. */
static void subtract_times(const journal_pair *pair, tl_lock_times *now, const tl_lock_times *old)
{
    uint64_t least = INT64_MAX, greatest = 0;
    for (unsigned octave = 0; octave < TL_OCTAVES; octave++) {
        tl_buckets_entry *buckets =
            (void *)tl_entry_at(pair->now, now->octaves[octave], TL_ENTRY_BUCKETS, sizeof *buckets);
        const tl_buckets_entry *earlier =
            tl_entry_at(pair->before, old->octaves[octave], TL_ENTRY_BUCKETS, sizeof *earlier);
        for (unsigned i = 0; buckets && i < TL_OCTAVE_BUCKETS; i++) {
            reduce(&buckets->counts[i], earlier ? earlier->counts[i] : 0);
            if (buckets->counts[i]) {
                least = TL_MIN(least, tl_bucket_low(octave * TL_OCTAVE_BUCKETS + i));
                greatest = tl_bucket_high(octave * TL_OCTAVE_BUCKETS + i);
            }
        }
    }
    int64_t min = now->min, max = now->max;
    now->min = TL_MAX(min, (int64_t)least);
    now->max = TL_MIN(max, (int64_t)TL_MIN(greatest, INT64_MAX));
    now->sum -= old->sum;
    now->squares = now->squares - old->squares;
}

static void subtract_lock(const journal_pair *pair, tl_lock_figures *now,
                          const tl_lock_figures *old)
{
    if (now->generation != old->generation) /* the program has reset its figures since */
        return;
    reduce(&now->acquired, old->acquired);
    reduce(&now->contended, old->contended);
    reduce(&now->for_reading, old->for_reading);
    reduce(&now->failed, old->failed);
    subtract_times(pair, &now->hold, &old->hold);
    subtract_times(pair, &now->wait, &old->wait);
    if (!now->acquired && !now->failed && !now->waiting_since && now->hold.max < now->hold.min)
        now->entry.kind = TL_ENTRY_UNFINISHED;
}

static void subtract_journal(tl_journal_head *head, const tl_journal_head *before)
{
    const journal_pair pair = {tl_copy_view(head), tl_copy_view(before)};
    void *now;
    reduce(&head->lost, before->lost);
    TL_EACH_ENTRY(tl_stack_entry, stack, pair.before, TL_ENTRY_STACK)
        if ((now = later(&pair, stack, sizeof *stack)))
            subtract_stack(now, stack);
    TL_EACH_ENTRY(tl_thread_entry, thread, pair.before, TL_ENTRY_THREAD)
        if ((now = later(&pair, thread, sizeof *thread)))
            subtract_thread(now, thread);
    TL_EACH_ENTRY(tl_lock_figures, figures, pair.before, TL_ENTRY_LOCK_FIGURES)
        if ((now = later(&pair, figures, sizeof *figures)))
            subtract_lock(&pair, now, figures);
    TL_EACH_ENTRY(tl_name_entry, name, pair.before, TL_ENTRY_NAME) {
        tl_name_entry *pool = later(&pair, name, sizeof *name);
        if (pool) {
            reduce(&pool->allocs, name->allocs);
            reduce(&pool->bytes, name->bytes);
        }
    }
}

static uint64_t identity_of(const tl_journal_head *head)
{
    return tl_mix(tl_mix(head->kind, head->pid), head->started);
}

void tl_window_subtract(tl_journal_set *set, const tl_journal_set *before)
{
    tl_index identities = {.arena = &set->arena};
    TL_LIST(const tl_journal_head *) earlier = {0};
    TL_EACH(copy, &before->copies) {
        const tl_journal_head **known =
            TL_INDEXED(&identities, &earlier, "", identity_of(copy->head));
        if (known)
            *known = copy->head;
    }
    TL_EACH(copy, &set->copies) {
        const tl_journal_head **old = TL_LOOKUP(&identities, &earlier, "", identity_of(copy->head));
        copy->is_partial = old != NULL;
        if (old)
            subtract_journal(copy->head, *old);
        /* A heap's own timeline starts with its process, and not with the window. */
        copy->head->level.interval = 0;
    }
}
