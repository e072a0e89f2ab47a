/* A lock is contended when a try for it fails, and only then is the wait timed. */
#include "runtime/flow/lock.h"

#include "core/base/timed_lock.h"
#include "runtime/flow/lock_thread.h"
#include "runtime/flow/owner.h"
#include <pthread.h>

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

/* Choosing the clock reads files, so it is done before the program can forbid that. */
void tl_locks_adopt(const tl_pthread *beneath)
{
    real = *beneath;
    tl_clock_get();
    tl_handover_get();
}

TL_NOINLINE static void drop_held(tl_lock_thread *thread, tl_held_lock *held)
{
    for (thread->held_end--; held < thread->held_end; held++) {
        held[0] = held[1];
        TL_BARRIER(); /* or it becomes memmove, which a sanitizer would watch */
    }
}

TL_INLINE bool holds_most(const tl_lock_thread *thread)
{
    return thread->held_end == thread->held + TL_COUNT(thread->held);
}

static void begin_hold(tl_lock_thread *thread, tl_lock_figures *figures, const void *lock)
{
    /* A lock that another thread released leaves its entry behind, so the oldest makes way. */
    if (holds_most(thread))
        drop_held(thread, thread->held + 1);
    TL_BUMP(figures->acquired, 1);
    tl_held_lock *held = thread->held_end++;
    held->lock = lock;
    held->figures = figures;
    held->since = tl_clock_ticks(&thread->clock);
}

TL_INLINE bool is_robust(TL_UNUSED tl_lock_mode mode, TL_UNUSED const pthread_mutex_t *mutex)
{
#ifdef __GLIBC__
    enum { ROBUST = 16 };
    return mode == TL_MUTEX && mutex->__data.__kind & ROBUST;
#else
    return false;
#endif
}

/* A try that the program did not ask for. glibc's leaves a robust mutex locked for ever if it is
 * beyond recovery, but a lock with a deadline in the past does not. */
static int try_first(tl_lock_mode mode, void *lock)
{
    if (!is_robust(mode, lock))
        return real.try_lock[mode](lock);
    int status = real.timed_lock[mode](lock, &(struct timespec){0});
    return status == ETIMEDOUT ? EBUSY : status;
}

/* A robust mutex whose owner died is taken all the same. */
static void count_attempt(tl_lock_thread *thread, tl_lock_figures *figures,
                          const tl_attempt *attempt, int status)
{
    if (status == 0 || status == EOWNERDEAD) {
        TL_BUMP(figures->for_reading, attempt->mode == TL_READING);
        begin_hold(thread, figures, attempt->lock);
    } else {
        TL_BUMP(figures->failed, 1);
    }
}

/* Lets a report see a wait that may never end, or that it has ended. */
static void set_waiting(const tl_attempt *attempt, uint64_t since)
{
    tl_lock_thread *thread = tl_lock_thread_claim(false);
    tl_lock_figures *figures = tl_lock_figures_get(thread, attempt);
    if (figures)
        TL_SET(figures->waiting_since, since);
    tl_lock_thread_release(thread);
}

/* After a try that gave `status`. The thread is not busy meanwhile, as the wait may be long. */
TL_NOINLINE static int finish_taking(const tl_attempt *attempt, int status)
{
    bool waits = status == EBUSY && attempt->deadline.kind != TL_NO_WAIT;
    uint64_t since = 0, until = 0;
    if (waits) {
        set_waiting(attempt, tl_monotonic_ns());
        since = tl_ticks(NULL);
        status = tl_pthread_take(&real, attempt);
        until = tl_ticks(NULL);
    }
    tl_lock_thread *thread = tl_lock_thread_claim(false);
    tl_lock_figures *figures = tl_lock_figures_get(thread, attempt);
    if (figures && waits)
        TL_SET(figures->waiting_since, 0);
    if (thread && figures && tl_spans_are_on()) {
        if (waits && status != EDEADLK && status != EINVAL) {
            TL_BUMP(figures->contended, 1);
            tl_lock_times_add(thread, &figures->wait, tl_ns_between(thread->scale, since, until));
            tl_lock_charge_wait(thread, figures, since, until);
        }
        count_attempt(thread, figures, attempt, status);
    }
    tl_lock_thread_release(thread);
    return status;
}

/* Looking a lock up can be slow, so it comes before the lock is held. */
int tl_lock_take(const tl_attempt *attempt)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return owner->take(attempt);
    tl_lock_thread *thread = tl_spans_are_on() ? tl_lock_thread_claim(true) : NULL;
    tl_lock_figures *figures = tl_lock_figures_get(thread, attempt);
    if (!thread || !figures) {
        tl_lock_thread_release(thread);
        return tl_pthread_take(&real, attempt);
    }
    int status = attempt->deadline.kind == TL_NO_WAIT ? tl_pthread_take(&real, attempt)
                                                      : try_first(attempt->mode, attempt->lock);
    if (!status)
        count_attempt(thread, figures, attempt, status);
    tl_lock_thread_release(thread);
    return status ? finish_taking(attempt, status) : 0;
}

TL_NOINLINE static int take_slowly(void *lock, const void *site, tl_lock_mode mode, bool hooked)
{
    return tl_lock_take(&(tl_attempt){.mode = mode, .hooked = hooked, .lock = lock, .site = site});
}

/* After the quick path's try has failed. */
TL_NOINLINE static int take_after(tl_lock_thread *thread, int status, tl_lock_mode mode,
                                  bool hooked)
{
    const tl_held_lock *held = thread->held_end;
    const tl_attempt attempt = {
        .mode = mode, .hooked = hooked, .lock = (void *)held->lock, .site = held->site};
    tl_set_quick(&thread->quick, thread->idle);
    return finish_taking(&attempt, status);
}

/* The entry is filled in before the try, so that there is little to keep in registers across it,
 * and little to do while the lock is held. */
TL_INLINE int take(tl_lock_mode mode, void *lock, const void *site, bool hooked)
{
    tl_lock_thread *thread = tl_lock_thread_quick();
    if (TL_UNLIKELY(!thread))
        return take_slowly(lock, site, mode, hooked);
    tl_lock_figures *figures = tl_lock_figures_cached(thread, lock, site);
    if (TL_UNLIKELY(!figures) || TL_UNLIKELY(holds_most(thread)) ||
        TL_UNLIKELY(is_robust(mode, lock))) {
        tl_set_quick(&thread->quick, thread->idle);
        return take_slowly(lock, site, mode, hooked);
    }
    tl_held_lock *held = thread->held_end;
    held->lock = lock;
    held->figures = figures;
    held->site = site;
    int status = real.try_lock[mode](lock);
    if (TL_UNLIKELY(status))
        return take_after(thread, status, mode, hooked);
    uint64_t now = tl_clock_ticks(&thread->clock); /* at once, so that it overlaps the try */
    held = thread->held_end++;
    TL_BUMP(held->figures->acquired, 1);
    if (mode == TL_READING)
        TL_BUMP(held->figures->for_reading, 1);
    held->since = now;
    tl_lock_thread_quick_end(thread);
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

static tl_held_lock *find_held(tl_lock_thread *thread, const void *lock)
{
    for (tl_held_lock *held = thread->held_end; held != thread->held + 1;)
        if (TL_LIKELY((--held)->lock == lock))
            return held;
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

static void add_hold(tl_lock_thread *thread, tl_lock_figures *figures, uint64_t since, uint64_t now)
{
    int64_t time = tl_ns_between(thread->scale, since, now) - (int64_t)(thread->cost / TL_FINE);
    time = TL_MAX(time, 0);
    if (!tl_lock_times_try(thread, &figures->hold, time))
        tl_lock_times_add(thread, &figures->hold, time);
}

/* The sums wait until the lock is free, so that they keep no other thread waiting. */
static int release_held(tl_lock_thread *thread, tl_lock_mode mode, void *lock, bool recording)
{
    tl_held_lock *found = find_held(thread, lock);
    if (TL_UNLIKELY(!found))
        return real.unlock[mode](lock);
    uint64_t now = tl_clock_ticks(&thread->clock), since = found->since;
    tl_lock_figures *figures = found->figures;
    bool counts = recording && since && !(mode == TL_MUTEX && is_held_again(lock));
    int status = real.unlock[mode](lock);
    if (TL_LIKELY(found + 1 == thread->held_end))
        thread->held_end = found;
    else
        drop_held(thread, found);
    if (TL_LIKELY(counts))
        add_hold(thread, figures, since, now);
    return status;
}

TL_NOINLINE static int release_slowly(tl_lock_mode mode, void *lock)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return (mode == TL_MUTEX ? owner->mutex_unlock : owner->rwlock_unlock)(lock);
    tl_lock_thread *thread = tl_lock_thread_claim(false);
    int status =
        thread ? release_held(thread, mode, lock, tl_spans_are_on()) : real.unlock[mode](lock);
    tl_lock_thread_release(thread);
    return status;
}

/* These two end the quick path. */
TL_NOINLINE static int release_any(tl_lock_thread *thread, tl_lock_mode mode, void *lock)
{
    int status = release_held(thread, mode, lock, true);
    tl_lock_thread_quick_end(thread);
    return status;
}

TL_NOINLINE static int add_rare_hold(tl_lock_thread *thread, uint64_t ticks, int status)
{
    const tl_held_lock *held = thread->held_end;
    if (held->since)
        add_hold(thread, held->figures, held->since, held->since + ticks);
    tl_lock_thread_quick_end(thread);
    return status;
}

/* The usual case is the latest lock to be taken, after a short hold. */
TL_INLINE int release(tl_lock_mode mode, void *lock)
{
    tl_lock_thread *thread = tl_lock_thread_quick();
    if (TL_UNLIKELY(!thread))
        return release_slowly(mode, lock);
    tl_held_lock *held = thread->held_end - 1;
    if (TL_UNLIKELY(held->lock != lock) || TL_UNLIKELY(!thread->clock.is_timer) ||
        TL_UNLIKELY(mode == TL_MUTEX && is_held_again(lock)))
        return release_any(thread, mode, lock);
    thread->held_end = held;
    uint64_t ticks = tl_timer_ticks() - held->since;
    int status = real.unlock[mode](lock);
    if (TL_UNLIKELY(ticks >= TL_SHORT_HOLD))
        return add_rare_hold(thread, ticks, status);
    int64_t time = ((int64_t)ticks * thread->hold_scale + thread->hold_offset) >> TL_HOLD_BITS;
    if (TL_UNLIKELY(!tl_lock_times_try(thread, &thread->held_end->figures->hold, TL_MAX(time, 0))))
        return add_rare_hold(thread, ticks, status);
    tl_lock_thread_quick_end(thread);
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
    tl_lock_thread *thread = tl_lock_thread_claim(false);
    tl_held_lock *held = thread ? find_held(thread, mutex) : NULL;
    if (held && held->since && !holding && tl_spans_are_on())
        add_hold(thread, held->figures, held->since, tl_clock_ticks(&thread->clock));
    if (held)
        held->since = holding ? tl_clock_ticks(&thread->clock) : 0;
    tl_lock_thread_release(thread);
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
