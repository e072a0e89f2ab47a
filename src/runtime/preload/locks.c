/* Preloaded by `tally record --locks`: puts the probes around every pthread mutex and rwlock. The
 * figures go straight into the journal, so nothing is needed at exit, and no signal handler. */
#include "runtime/flow/owner.h"
#include <dlfcn.h>
#include <string.h>

#define HOOK TL_SHARED
#define CALLER __builtin_extract_return_addr(__builtin_return_address(0))

/* The weak declaration alone would let the linker drop libtally. */
TL_UNUSED __attribute__((used)) static const char *(*const needed)(void) = tally_version;

#ifndef __GLIBC__ /* which alone declares these */
int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
#endif

static tl_pthread real;
static _Atomic bool has_locks, has_all;

/* NULL until libtally is ready. Other libraries' constructors may take locks before ours runs. */
static const tl_flow_runtime *_Atomic runtime;

/* Some versions of dlsym prefer the condition variables of before 2003. A search that fails calls
 * malloc, so only those that have two versions are asked for by version. */
static void find(void *slot, const char *name)
{
    void *found = NULL;
#if defined(__GLIBC__) && !defined(__aarch64__)
    if (strstr(name, "_cond_") && !strstr(name, "clock"))
        found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    found = found ? found : dlsym(RTLD_NEXT, name);
    memcpy(slot, &found, sizeof found);
}

static void find_modes(void *slots, const char *mutex, const char *reading, const char *writing)
{
    find(slots, mutex);
    find((void **)slots + TL_READING, reading);
    find((void **)slots + TL_WRITING, writing);
}

/* The functions beneath ours, apart from the waits and those that take a clock. */
TL_NOINLINE static const tl_pthread *beneath(void)
{
    if (has_locks)
        return &real;
    TL_KEEP_ERRNO;
    find_modes(real.try_lock, "pthread_mutex_trylock", "pthread_rwlock_tryrdlock",
               "pthread_rwlock_trywrlock");
    find_modes(real.lock, "pthread_mutex_lock", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock");
    find_modes(real.unlock, "pthread_mutex_unlock", "pthread_rwlock_unlock",
               "pthread_rwlock_unlock");
    find_modes(real.timed_lock, "pthread_mutex_timedlock", "pthread_rwlock_timedrdlock",
               "pthread_rwlock_timedwrlock");
    has_locks = true;
    return &real;
}

/* Looking for the rest may fail, which calls malloc, and that may take a lock. So the locks must be
 * known first. Threads that come here together each look, and store the same. */
TL_NOINLINE static const tl_pthread *all_beneath(void)
{
    if (has_all)
        return &real;
    TL_KEEP_ERRNO;
    beneath();
    find_modes(real.clock_lock, "pthread_mutex_clocklock", "pthread_rwlock_clockrdlock",
               "pthread_rwlock_clockwrlock");
    find(&real.wait, "pthread_cond_wait");
    find(&real.timed_wait, "pthread_cond_timedwait");
    find(&real.clock_wait, "pthread_cond_clockwait");
    (void)dlerror();
    has_all = true;
    return &real;
}

__attribute__((constructor)) static void start(void)
{
    tl_flow_runtime_1.adopt(all_beneath());
    runtime = &tl_flow_runtime_1;
}

static int take(tl_lock_mode mode, void *lock, const void *caller, tl_deadline deadline)
{
    const tl_flow_runtime *probes = runtime;
    const tl_attempt attempt = {mode, true, lock, caller, deadline};
    if (probes)
        return probes->take(&attempt);
    return tl_pthread_take(deadline.kind == TL_UNTIL_ON_CLOCK ? all_beneath() : beneath(),
                           &attempt);
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define HOOK_TRIES(type, mode, try_name, timed_name, clock_name)                        \
    HOOK int try_name(type *lock)                                                       \
    {                                                                                   \
        return take(mode, lock, CALLER, (tl_deadline){.kind = TL_NO_WAIT});             \
    }                                                                                   \
    HOOK int timed_name(type *lock, const struct timespec *time)                        \
    {                                                                                   \
        return take(mode, lock, CALLER, (tl_deadline){.kind = TL_UNTIL, .time = time}); \
    }                                                                                   \
    HOOK int clock_name(type *lock, clockid_t clock, const struct timespec *time)       \
    {                                                                                   \
        return take(mode, lock, CALLER, (tl_deadline){TL_UNTIL_ON_CLOCK, clock, time}); \
    }

HOOK_TRIES(pthread_mutex_t, TL_MUTEX, pthread_mutex_trylock, pthread_mutex_timedlock,
           pthread_mutex_clocklock)
HOOK_TRIES(pthread_rwlock_t, TL_READING, pthread_rwlock_tryrdlock, pthread_rwlock_timedrdlock,
           pthread_rwlock_clockrdlock)
HOOK_TRIES(pthread_rwlock_t, TL_WRITING, pthread_rwlock_trywrlock, pthread_rwlock_timedwrlock,
           pthread_rwlock_clockwrlock)

HOOK int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    const tl_flow_runtime *probes = runtime;
    return TL_LIKELY(probes) ? probes->mutex_lock_from(mutex, CALLER)
                             : beneath()->lock[TL_MUTEX](mutex);
}

HOOK int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    const tl_flow_runtime *probes = runtime;
    return TL_LIKELY(probes) ? probes->mutex_unlock(mutex) : beneath()->unlock[TL_MUTEX](mutex);
}

HOOK int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    const tl_flow_runtime *probes = runtime;
    return probes ? probes->rwlock_lock_from(TL_READING, lock, CALLER)
                  : beneath()->lock[TL_READING](lock);
}

HOOK int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    const tl_flow_runtime *probes = runtime;
    return probes ? probes->rwlock_lock_from(TL_WRITING, lock, CALLER)
                  : beneath()->lock[TL_WRITING](lock);
}

HOOK int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    const tl_flow_runtime *probes = runtime;
    return probes ? probes->rwlock_unlock(lock) : beneath()->unlock[TL_WRITING](lock);
}

static int await(void *cond, void *mutex, tl_deadline deadline)
{
    const tl_flow_runtime *probes = runtime;
    return probes ? probes->cond_wait(cond, mutex, &deadline)
                  : tl_pthread_wait(all_beneath(), cond, mutex, &deadline);
}

HOOK int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    return await(cond, mutex, (tl_deadline){.kind = TL_FOR_EVER});
}

HOOK int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                const struct timespec *time)
{
    return await(cond, mutex, (tl_deadline){.kind = TL_UNTIL, .time = time});
}

HOOK int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
                                const struct timespec *time)
{
    return await(cond, mutex, (tl_deadline){TL_UNTIL_ON_CLOCK, clock, time});
}
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
