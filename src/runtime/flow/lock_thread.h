/* What a thread keeps in order to count its locks.
 *
 * This is apart from its spans' state, because a program under `tally record --locks` may have no
 * spans, and must then get none of what comes with them: signal handlers, or a report at exit. */
#ifndef TL_RUNTIME_FLOW_LOCK_THREAD_H
#define TL_RUNTIME_FLOW_LOCK_THREAD_H

#include "runtime/flow/lock_names.h"
#include "runtime/flow/probe.h"
#include "runtime/meter/identity.h"
#include "runtime/span/durations.h"

enum { TL_MOST_HELD = 32, TL_LOCK_CACHE_BITS = 8 };

/* A hold of under TL_SHORT_HOLD ticks can be scaled in 64 bits, whatever the timer's rate. */
enum { TL_SHORT_HOLD = 1 << 24, TL_HOLD_BITS = 24 };

typedef struct tl_held_lock {
    const void *lock;
    tl_lock_figures *figures;
    union {
        uint64_t since;   /* in ticks; 0 during a condition wait */
        const void *site; /* until the lock has been got */
    };
} tl_held_lock;

typedef struct tl_cached_lock {
    const void *_Atomic lock; /* a thread that unloads a library clears it */
    const void *site;
    tl_lock_figures *figures;
} tl_cached_lock;

typedef struct tl_lock_thread {
    /* As in tl_span_thread: tl_span_status if the quick path may run, and TL_BUSY while we are at
     * work, which shuts out signal handlers. */
    _Atomic uint64_t quick;
    uint64_t idle; /* what `quick` goes back to */
    tl_identity process;
    tl_clock clock;
    uint64_t scale; /* from ticks to fine nanoseconds */
    uint64_t cost;  /* of reading the timer, in fine nanoseconds: the least that a probe takes */
    /* For a short hold, (ticks * hold_scale + hold_offset) >> TL_HOLD_BITS is its time less `cost`.
     */
    int64_t hold_scale, hold_offset;
    char *journal;                       /* a view that has all of this thread's histograms */
    tl_held_lock *held_end;              /* just past the latest of `held` */
    tl_held_lock held[1 + TL_MOST_HELD]; /* the first is a sentinel that matches no lock */
    tl_cached_lock cache[1 << TL_LOCK_CACHE_BITS];
    const tl_handover *handover;
    uint64_t generation;
    uint32_t number;
    const void *owner; /* TL_THREAD_MARK */
    struct tl_lock_thread *next;
} tl_lock_thread;

TL_LOCAL_DECLARE(tl_lock_thread *, tl_this_lock_thread);

/* The calling thread's state, marked busy, if it may take the quick path. In a forked child it may
 * not, even before our fork handler has run: the figures would be the parent's. */
TL_INLINE tl_lock_thread *tl_lock_thread_quick(void)
{
    tl_lock_thread *thread = TL_MINE(tl_this_lock_thread);
    if (TL_UNLIKELY(!thread || TL_OWN(thread->quick) != TL_GET(tl_span_status) ||
                    !tl_is_same_process(&thread->process)))
        return NULL;
    tl_set_quick(&thread->quick, TL_BUSY);
    return thread;
}

/* Ends the quick path, and takes the probe's cost out of the thread's open spans. */
TL_INLINE void tl_lock_thread_quick_end(tl_lock_thread *thread)
{
    tl_span_thread *spans = TL_MINE(tl_this_thread);
    if (spans)
        TL_BUMP(spans->hidden, thread->cost);
    tl_set_quick(&thread->quick, thread->idle);
}

/* The general path: the calling thread's state, up to date and marked busy. NULL in the middle of
 * our own work, when memory is out, or if it has none and `create` is false. */
tl_lock_thread *tl_lock_thread_claim(bool create);

/* Ends the general path. It ignores NULL. */
void tl_lock_thread_release(tl_lock_thread *thread);

TL_INLINE tl_cached_lock *tl_lock_cache_slot(tl_lock_thread *thread, const void *lock,
                                             const void *site)
{
    uint32_t hash = (uint32_t)((uintptr_t)lock + (uintptr_t)site) * UINT32_C(0x9e3779b1);
    return &thread->cache[hash >> (32 - TL_LOCK_CACHE_BITS)];
}

/* The thread's figures for a lock that it has lately taken at this site, or NULL. Locks that are
 * named by their site share a slot with the rest of their page, as no page has static ones too. */
TL_INLINE tl_lock_figures *tl_lock_figures_cached(tl_lock_thread *thread, const void *lock,
                                                  const void *site)
{
    const tl_cached_lock *slot = tl_lock_cache_slot(thread, lock, site);
    if (TL_LIKELY(TL_GET(slot->lock) == lock && slot->site == site))
        return slot->figures;
    slot = tl_lock_cache_slot(thread, tl_lock_page(lock), site);
    return TL_GET(slot->lock) == tl_lock_page(lock) && slot->site == site ? slot->figures : NULL;
}

/* The same for any lock. NULL if `thread` is, or there is no room. */
tl_lock_figures *tl_lock_figures_get(tl_lock_thread *thread, const tl_attempt *attempt);

/* False, with nothing done, if the time's octave has no memory yet. */
TL_INLINE bool tl_lock_times_count(const tl_lock_thread *thread, tl_lock_times *times, int64_t time)
{
    tl_bucket_place place = TL_LIKELY(tl_is_in_first_octave(time))
                                ? (tl_bucket_place){0, (size_t)time}
                                : tl_bucket_place_of(time);
    uint32_t offset = TL_OWN(times->octaves[place.octave]);
    if (TL_UNLIKELY(!offset))
        return false;
    tl_buckets_entry *octave = (void *)(thread->journal + offset);
    TL_BUMP(octave->counts[place.bucket], 1);
    TL_SET(times->squares, TL_OWN(times->squares) + (double)time * (double)time);
    TL_BUMP(times->sum, time);
    return true;
}

/* Adds a time, unless it is a new extreme or needs memory. */
TL_INLINE bool tl_lock_times_try(const tl_lock_thread *thread, tl_lock_times *times, int64_t time)
{
    return TL_LIKELY(time >= TL_OWN(times->min)) && TL_LIKELY(time <= TL_OWN(times->max)) &&
           tl_lock_times_count(thread, times, time);
}

/* Adds any time. */
void tl_lock_times_add(tl_lock_thread *thread, tl_lock_times *times, int64_t time);

/* Charges a wait that has just ended to the thread's spans and queues, if it has any. */
void tl_lock_charge_wait(tl_lock_thread *thread, const tl_lock_figures *figures, uint64_t since,
                         uint64_t until);

/* Has every figure so far count as 0. */
void tl_locks_forget(void);

#endif
