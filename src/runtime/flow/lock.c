/* A lock is contended when a try for it fails, and only then is the wait timed. */
#include "runtime/flow/lock.h"

#include "core/base/timed_lock.h"
#include "runtime/flow/lock_names.h"
#include "runtime/flow/owner.h"
#include "runtime/flow/probe.h"
#include "runtime/flow/queue.h"
#include <pthread.h>
#include <string.h>

#define PLAIN(function) ((int (*)(void *))(function))

static tl_pthread real = {
    .try_lock = {PLAIN(pthread_mutex_trylock), PLAIN(pthread_rwlock_tryrdlock),
                 PLAIN(pthread_rwlock_trywrlock)},
    .lock = {PLAIN(pthread_mutex_lock), PLAIN(pthread_rwlock_rdlock), PLAIN(pthread_rwlock_wrlock)},
    .unlock = {PLAIN(pthread_mutex_unlock), PLAIN(pthread_rwlock_unlock),
               PLAIN(pthread_rwlock_unlock)},
    .timed_lock = {tl_mutex_lock_until, tl_rwlock_read_until, tl_rwlock_write_until},
    .wait = (int (*)(void *, void *))pthread_cond_wait,
    .timed_wait = (int (*)(void *, void *, const struct timespec *))pthread_cond_timedwait,
};

void tl_locks_adopt(const tl_pthread *beneath)
{
    real = *beneath;
    tl_probe_end(tl_probe_begin());
}

TL_INLINE tl_known_lock *cache_slot(const tl_span_thread *thread, const void *lock,
                                    const void *site)
{
    uint64_t hash = ((uintptr_t)lock + (uintptr_t)site) * UINT64_C(0x9e3779b97f4a7c15);
    return &thread->flow->known[hash >> (64 - TL_LOCK_CACHE_BITS)];
}

/* Locks that are named by their site share an entry with the rest of their page, as no page has
 * both those and static ones. The last byte's address is no lock's. */
TL_INLINE const void *page_of(const void *lock)
{
    return (const void *)((uintptr_t)lock | 4095);
}

TL_INLINE tl_share *known_share(const tl_span_thread *thread, const void *lock, const void *site)
{
    const tl_known_lock *known = cache_slot(thread, lock, site);
    if (TL_LIKELY(known->lock == lock && known->site == site))
        return known->share;
    known = cache_slot(thread, page_of(lock), site);
    return known->lock == page_of(lock) && known->site == site ? known->share : NULL;
}

/* NULL for a lock that is not to be counted. */
static tl_share *share_for(tl_span_thread *thread, const tl_attempt *attempt)
{
    tl_share *share = thread ? known_share(thread, attempt->lock, attempt->site) : NULL;
    if (share || !thread)
        return share;
    bool is_static;
    const tl_topic *topic = tl_lock_topic(thread, attempt, &is_static);
    const void *key = is_static ? attempt->lock : page_of(attempt->lock);
    if (topic && (share = tl_share_of(thread, topic)))
        *cache_slot(thread, key, attempt->site) = (tl_known_lock){key, attempt->site, share};
    return share;
}

/* A lock that another thread released leaves its entry behind, so the oldest makes way. */
TL_NOINLINE static void drop_held(tl_flow_thread *flow, size_t index)
{
    flow->held_count--;
    memmove(flow->held + index, flow->held + index + 1,
            (flow->held_count - index) * sizeof *flow->held);
}

TL_INLINE void begin_hold(tl_span_thread *thread, tl_share *share, const void *lock)
{
    tl_flow_thread *flow = thread->flow;
    if (TL_UNLIKELY(flow->held_count == TL_MOST_HELD))
        drop_held(flow, 0);
    TL_BUMP(share->counts[TL_ACQUIRED], 1);
    tl_held_lock *held = &flow->held[flow->held_count++];
    held->lock = lock;
    held->share = share;
    held->since = tl_ticks(thread);
}

/* A try that the program did not ask for. glibc's leaves a robust mutex locked for ever if it is
 * beyond recovery, but a lock with a deadline in the past does not. */
TL_INLINE int try_first(tl_lock_mode mode, void *lock)
{
#ifdef __GLIBC__
    enum { ROBUST = 16 };
    if (mode == TL_MUTEX && TL_UNLIKELY(((const pthread_mutex_t *)lock)->__data.__kind & ROBUST)) {
        int status = real.timed_lock[mode](lock, &(struct timespec){0});
        return status == ETIMEDOUT ? EBUSY : status;
    }
#endif
    return real.try_lock[mode](lock);
}

/* A robust mutex whose owner died is taken all the same. */
static void settle(tl_span_thread *thread, tl_share *share, const tl_attempt *attempt, int status)
{
    if (status == 0 || status == EOWNERDEAD) {
        TL_BUMP(share->counts[TL_FOR_READING], attempt->mode == TL_READING);
        begin_hold(thread, share, attempt->lock);
    } else {
        TL_BUMP(share->counts[TL_FAILED], 1);
    }
}

/* Lets a snapshot see a wait that may never end. Returns when it began. */
static uint64_t begin_wait(const tl_attempt *attempt)
{
    tl_span_thread *thread = tl_probe_begin();
    const tl_share *share = share_for(thread, attempt);
    uint64_t since = tl_ticks(thread);
    if (share) {
        TL_SET(thread->flow->awaited_since, since);
        TL_RELEASE(thread->flow->awaited, share->topic); /* pairs with collect.c */
    }
    tl_probe_end(thread);
    return since;
}

static void end_wait(void)
{
    tl_span_thread *thread = tl_probe_continue();
    if (thread)
        TL_SET(thread->flow->awaited, NULL);
    tl_probe_end(thread);
}

/* After a try that gave `status`. The thread is not busy meanwhile, as the wait may be long. */
TL_NOINLINE static int finish_taking(const tl_attempt *attempt, int status)
{
    bool waits = status == EBUSY && attempt->deadline.kind != TL_NO_WAIT;
    uint64_t since = waits ? begin_wait(attempt) : 0;
    if (waits)
        status = tl_pthread_take(&real, attempt);
    uint64_t until = waits ? tl_ticks(NULL) : 0;
    if (waits)
        end_wait();
    tl_span_thread *thread = tl_probe_begin();
    tl_share *share = share_for(thread, attempt);
    if (share && waits && status != EDEADLK && status != EINVAL) {
        TL_BUMP(share->counts[TL_CONTENDED], 1);
        tl_probe_waited(thread, share, TL_AWAITED, since, until);
        tl_queues_held_up(thread, TL_RECEIVER_LOCKED, since, until);
    }
    if (share)
        settle(thread, share, attempt, status);
    tl_probe_end(thread);
    return status;
}

/* Naming a lock can be slow, so it comes before the lock is held. */
int tl_lock_take(const tl_attempt *attempt)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return owner->take(attempt);
    tl_span_thread *thread = tl_probe_begin();
    tl_share *share = share_for(thread, attempt);
    int status = !share                                 ? EBUSY
                 : attempt->deadline.kind == TL_NO_WAIT ? tl_pthread_take(&real, attempt)
                                                        : try_first(attempt->mode, attempt->lock);
    if (!status)
        settle(thread, share, attempt, status);
    tl_probe_end(thread);
    if (!share)
        return tl_pthread_take(&real, attempt);
    return status ? finish_taking(attempt, status) : 0;
}

TL_NOINLINE static int take_slowly(tl_lock_mode mode, void *lock, const void *site, bool hooked,
                                   int tried)
{
    const tl_attempt attempt = {.mode = mode, .hooked = hooked, .lock = lock, .site = site};
    return tried ? finish_taking(&attempt, tried) : tl_lock_take(&attempt);
}

TL_INLINE int take(tl_lock_mode mode, void *lock, const void *site, bool hooked)
{
    tl_span_thread *thread = tl_probe_quick();
    if (TL_UNLIKELY(!thread))
        return take_slowly(mode, lock, site, hooked, 0);
    tl_share *share = known_share(thread, lock, site);
    int status = TL_LIKELY(share) ? try_first(mode, lock) : 0;
    if (TL_UNLIKELY(!share || status)) {
        tl_set_quick(thread, thread->idle);
        return take_slowly(mode, lock, site, hooked, status);
    }
    if (mode == TL_READING)
        TL_BUMP(share->counts[TL_FOR_READING], 1);
    begin_hold(thread, share, lock);
    tl_probe_quick_end(thread);
    return 0;
}

int tally_mutex_lock_(void *mutex, const char *site)
{
    return take(TL_MUTEX, mutex, site, false);
}

int tl_mutex_lock_from(void *mutex, const void *caller)
{
    return take(TL_MUTEX, mutex, caller, true);
}

int tl_rwlock_lock_from(tl_lock_mode mode, void *lock, const void *caller)
{
    return take(mode, lock, caller, true);
}

int tally_lock_take_(int mode, void *lock, const char *site, const struct timespec *deadline)
{
    if (mode < 0 || mode >= TL_LOCK_MODES)
        return EINVAL;
    if (!deadline)
        return take((tl_lock_mode)mode, lock, site, false);
    return tl_lock_take(
        &(tl_attempt){(tl_lock_mode)mode, false, lock, site, {.kind = TL_UNTIL, .time = deadline}});
}

int tally_lock_try_(int mode, void *lock, const char *site)
{
    if (mode < 0 || mode >= TL_LOCK_MODES)
        return EINVAL;
    return tl_lock_take(&(tl_attempt){(tl_lock_mode)mode, false, lock, site, {.kind = TL_NO_WAIT}});
}

TL_INLINE tl_held_lock *find_held(tl_flow_thread *flow, const void *lock)
{
    for (size_t i = flow->held_count; i-- > 0;)
        if (TL_LIKELY(flow->held[i].lock == lock))
            return &flow->held[i];
    return NULL;
}

/* Only the outermost hold of a recursive mutex counts. */
TL_INLINE bool is_held_again(TL_UNUSED const pthread_mutex_t *mutex)
{
#ifdef __GLIBC__
    return mutex->__data.__count > 1;
#else
    return false;
#endif
}

TL_INLINE void add_hold(tl_span_thread *thread, tl_share *share, uint64_t since, uint64_t now)
{
    int64_t time = tl_between(thread, since, now) - (int64_t)(thread->flow->cost / TL_FINE);
    tl_add_duration(thread, &share->durations[TL_HELD], TL_MAX(time, 0));
}

/* The sums wait until the lock is free, so that they keep no other thread waiting. */
TL_INLINE int release_held(tl_span_thread *thread, tl_lock_mode mode, void *lock, bool recording)
{
    tl_flow_thread *flow = thread->flow;
    const tl_held_lock *found = find_held(flow, lock);
    if (TL_UNLIKELY(!found))
        return real.unlock[mode](lock);
    uint64_t now = tl_ticks(thread), since = found->since;
    tl_share *share = found->share;
    bool counts = recording && since && !(mode == TL_MUTEX && is_held_again(lock));
    int status = real.unlock[mode](lock);
    if (TL_LIKELY(found == &flow->held[flow->held_count - 1]))
        flow->held_count--;
    else
        drop_held(flow, (size_t)(found - flow->held));
    if (TL_LIKELY(counts))
        add_hold(thread, share, since, now);
    return status;
}

/* The state of a thread that may hold a lock which we saw it take. */
static tl_span_thread *begin_as_holder(void)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    bool holds =
        thread && TL_GET(thread->quick) != TL_BUSY && thread->flow && thread->flow->held_count;
    return holds ? tl_probe_continue() : NULL;
}

TL_NOINLINE static int release_slowly(tl_lock_mode mode, void *lock)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return (mode == TL_MUTEX ? owner->mutex_unlock : owner->rwlock_unlock)(lock);
    tl_span_thread *thread = begin_as_holder();
    int status = thread ? release_held(thread, mode, lock, TL_GET(tl_span_gate) & 1)
                        : real.unlock[mode](lock);
    tl_probe_end(thread);
    return status;
}

TL_INLINE int release(tl_lock_mode mode, void *lock)
{
    tl_span_thread *thread = tl_probe_quick();
    if (TL_UNLIKELY(!thread))
        return release_slowly(mode, lock);
    int status = release_held(thread, mode, lock, true);
    tl_probe_quick_end(thread);
    return status;
}

int tally_mutex_unlock_(void *mutex)
{
    return release(TL_MUTEX, mutex);
}

int tally_rwlock_unlock_(void *lock)
{
    return release(TL_WRITING, lock);
}

/* Ends one hold before a condition wait, or starts another after it. */
static void set_holding(const void *mutex, bool holding)
{
    tl_span_thread *thread = begin_as_holder();
    tl_held_lock *held = thread ? find_held(thread->flow, mutex) : NULL;
    if (held && held->since && !holding)
        add_hold(thread, held->share, held->since, tl_ticks(thread));
    if (held)
        held->since = holding ? tl_ticks(thread) : 0;
    tl_probe_end(thread);
}

int tl_cond_wait(void *cond, void *mutex, const tl_deadline *deadline)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return owner->cond_wait(cond, mutex, deadline);
    set_holding(mutex, false);
    int status = tl_pthread_wait(&real, cond, mutex, deadline);
    set_holding(mutex, true);
    return status;
}

int tally_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    return tl_cond_wait(cond, mutex, &(tl_deadline){.kind = TL_FOR_EVER});
}

int tally_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                         const struct timespec *deadline)
{
    return tl_cond_wait(cond, mutex, &(tl_deadline){.kind = TL_UNTIL, .time = deadline});
}
