/* Taking and releasing pthread locks with probes around them, for annotations and hooks alike. */
#ifndef TL_RUNTIME_FLOW_LOCK_H
#define TL_RUNTIME_FLOW_LOCK_H

#include <stdbool.h>
#include <time.h>

/* Programs and static libraries of earlier releases pass these three types, so they cannot change.
 * The public macros use the modes' numbers. */
typedef enum tl_lock_mode { TL_MUTEX, TL_READING, TL_WRITING, TL_LOCK_MODES } tl_lock_mode;

typedef struct tl_deadline {
    enum { TL_FOR_EVER, TL_NO_WAIT, TL_UNTIL, TL_UNTIL_ON_CLOCK } kind;
    clockid_t clock;
    const struct timespec *time;
} tl_deadline;

typedef struct tl_attempt {
    tl_lock_mode mode;
    bool hooked; /* `site` is a return address, not an annotation's text */
    void *lock;
    const void *site;
    tl_deadline deadline;
} tl_attempt;

/* The functions that do the work. Only the hooks supply those that take a clock. */
typedef struct tl_pthread {
    int (*try_lock[TL_LOCK_MODES])(void *lock);
    int (*lock[TL_LOCK_MODES])(void *lock);
    int (*unlock[TL_LOCK_MODES])(void *lock);
    int (*timed_lock[TL_LOCK_MODES])(void *lock, const struct timespec *time);
    int (*clock_lock[TL_LOCK_MODES])(void *lock, clockid_t clock, const struct timespec *time);
    int (*wait)(void *cond, void *mutex);
    int (*timed_wait)(void *cond, void *mutex, const struct timespec *time);
    int (*clock_wait)(void *cond, void *mutex, clockid_t clock, const struct timespec *time);
} tl_pthread;

static inline int tl_pthread_take(const tl_pthread *real, const tl_attempt *attempt)
{
    const tl_deadline *deadline = &attempt->deadline;
    switch (deadline->kind) {
    case TL_NO_WAIT:
        return real->try_lock[attempt->mode](attempt->lock);
    case TL_UNTIL:
        return real->timed_lock[attempt->mode](attempt->lock, deadline->time);
    case TL_UNTIL_ON_CLOCK:
        return real->clock_lock[attempt->mode](attempt->lock, deadline->clock, deadline->time);
    default:
        return real->lock[attempt->mode](attempt->lock);
    }
}

static inline int tl_pthread_wait(const tl_pthread *real, void *cond, void *mutex,
                                  const tl_deadline *deadline)
{
    if (deadline->kind == TL_UNTIL_ON_CLOCK)
        return real->clock_wait(cond, mutex, deadline->clock, deadline->time);
    return deadline->kind == TL_UNTIL ? real->timed_wait(cond, mutex, deadline->time)
                                      : real->wait(cond, mutex);
}

/* These return what pthread does. */
int tl_lock_take(const tl_attempt *attempt);
int tl_mutex_lock_from(void *mutex, const void *caller);
int tl_rwlock_lock_from(tl_lock_mode mode, void *lock, const void *caller);
int tl_cond_wait(void *cond, void *mutex, const tl_deadline *deadline);

/* Goes beneath the hooks from now on, so that nothing is counted twice. */
void tl_locks_adopt(const tl_pthread *beneath);

#endif
