/* Flow: where a concurrent program waits. Tasks, queues, locks and gauges join the spans' report.
 *
 * No set-up is needed, and any thread may call anything here. Things that share a name share a row,
 * and names are copied. Starting, stopping, resetting and saving are as for spans. With
 * -DTALLY_DISABLE the lock calls become pthread's own, and the rest compile to nothing. */
#ifndef TALLY_FLOW_H
#define TALLY_FLOW_H

#include "span.h"
#include <pthread.h>

/* A piece of work that is suspended and resumed. Zeros stand for one that is not being recorded. */
typedef struct tally_task {
    uint64_t token;
} tally_task;

/* A moment, by the profiler's clock. */
typedef struct tally_stamp {
    uint64_t ticks;
} tally_stamp;

/* The probes around a queue or a stream. They last as long as the process; NULL is ignored. */
typedef struct tally_queue tally_queue;

#ifndef TALLY_DISABLE

/* Tasks */

/* A new task, which waits until its first resume. */
TALLY_HOT_API_ tally_task tally_task_start(const char *name);

/* From here to the suspend, what this thread spends is the task's. Its spans lie under its name,
 * and those still open leave with it. Suspend a task before another thread can resume it. */
TALLY_HOT_API_ void tally_task_resume(tally_task task);
TALLY_HOT_API_ void tally_task_suspend(tally_task task);

/* Resumes a task until the end of the scope. If it is ended meanwhile, that takes effect there. */
#define TALLY_TASK_RUN(task) TALLY_TASK_RUN_(task, __COUNTER__)

/* These end a task, running or not; if another thread is running it, at its suspend. Only the first
 * counts. Spans still open in it are reported as unfinished. */
TALLY_HOT_API_ void tally_task_finish(tally_task task);
TALLY_HOT_API_ void tally_task_cancel(tally_task task);

/* Queues and streams */

/* `capacity` is in items, or 0 if there is no limit. NULL when memory is out. */
TALLY_API tally_queue *tally_queue_open(const char *name, uint64_t capacity);

/* A queue with only one end in this program, such as a socket. It has no depth. */
TALLY_API tally_queue *tally_stream_open(const char *name);

/* It shows as closed once every open has been matched. Items may still be received. */
TALLY_API void tally_queue_close(tally_queue *queue);

/* An item goes in. Call it before a receiver can see the item. */
TALLY_HOT_API_ tally_stamp tally_queue_send(tally_queue *queue, uint64_t bytes);

/* The oldest item comes out. */
TALLY_HOT_API_ void tally_queue_receive(tally_queue *queue);

/* For any other order, and for queues that share a name: keep the stamp from the send with the
 * item.
 */
TALLY_HOT_API_ void tally_queue_receive_stamped(tally_queue *queue, tally_stamp sent);

/* Both count as dropped: an item that was turned away, and one that was sent and then thrown out.
 */
TALLY_HOT_API_ void tally_queue_drop(tally_queue *queue);
TALLY_HOT_API_ void tally_queue_discard(tally_queue *queue);

/* After a wait that began at `since`: a sender's for room, or a receiver's for an item. */
TALLY_HOT_API_ tally_stamp tally_stamp_now(void);
TALLY_HOT_API_ void tally_queue_blocked(tally_queue *queue, tally_stamp since);
TALLY_HOT_API_ void tally_queue_starved(tally_queue *queue, tally_stamp since);

/* Up to 79 bytes about an item. The latest four are kept. */
TALLY_HOT_API_ void tally_queue_note(tally_queue *queue, const char *text);
TALLY_API void tally_queue_notef(tally_queue *queue, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gauges and slots */

/* A number, with its range and its history. Values that are not finite are ignored. */
TALLY_HOT_API_ void tally_gauge_set(const char *name, double value);
TALLY_HOT_API_ void tally_gauge_add(const char *name, double change);

/* The last value of something, as up to 79 bytes of text. */
TALLY_HOT_API_ void tally_slot_set(const char *name, const char *text);
TALLY_API void tally_slot_setf(const char *name, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Locks */

/* Each takes and returns what its pthread namesake does. A global or static lock is named by its
 * symbol, and any other by the text of the argument. */
#define tally_mutex_lock(m) tally_mutex_lock_(TALLY_MUTEX_(m), TALLY_HERE_(#m))
#define tally_mutex_trylock(m) tally_lock_try_(0, TALLY_MUTEX_(m), TALLY_HERE_(#m))
#define tally_mutex_timedlock(m, t) tally_lock_take_(0, TALLY_MUTEX_(m), TALLY_HERE_(#m), t)
#define tally_mutex_unlock(m) tally_mutex_unlock_(TALLY_MUTEX_(m))
#define tally_rwlock_rdlock(l) tally_lock_take_(1, TALLY_RWLOCK_(l), TALLY_HERE_(#l), NULL)
#define tally_rwlock_wrlock(l) tally_lock_take_(2, TALLY_RWLOCK_(l), TALLY_HERE_(#l), NULL)
#define tally_rwlock_tryrdlock(l) tally_lock_try_(1, TALLY_RWLOCK_(l), TALLY_HERE_(#l))
#define tally_rwlock_trywrlock(l) tally_lock_try_(2, TALLY_RWLOCK_(l), TALLY_HERE_(#l))
#define tally_rwlock_timedrdlock(l, t) tally_lock_take_(1, TALLY_RWLOCK_(l), TALLY_HERE_(#l), t)
#define tally_rwlock_timedwrlock(l, t) tally_lock_take_(2, TALLY_RWLOCK_(l), TALLY_HERE_(#l), t)
#define tally_rwlock_unlock(l) tally_rwlock_unlock_(TALLY_RWLOCK_(l))

/* The same with a name of your own, which must be a string literal. */
#define tally_mutex_lock_as(m, name) tally_mutex_lock_(TALLY_MUTEX_(m), TALLY_HERE_("=" name))
#define tally_rwlock_rdlock_as(l, name) \
    tally_lock_take_(1, TALLY_RWLOCK_(l), TALLY_HERE_("=" name), NULL)
#define tally_rwlock_wrlock_as(l, name) \
    tally_lock_take_(2, TALLY_RWLOCK_(l), TALLY_HERE_("=" name), NULL)

/* The mutex does not count as held during the wait. */
TALLY_API int tally_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex);
TALLY_API int tally_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                   const struct timespec *deadline);

/* The rest serves the macros. A lock is void * because strict C hides pthread_rwlock_t. Its `site`
 * is a name, a NUL and a place. Mode 0 is for a mutex, 1 for reading and 2 for writing. */

TALLY_HOT_API_ int tally_mutex_lock_(void *mutex, const char *site);
TALLY_HOT_API_ int tally_mutex_unlock_(void *mutex);
TALLY_HOT_API_ int tally_rwlock_unlock_(void *lock);
TALLY_HOT_API_ int tally_lock_try_(int mode, void *lock, const char *site);
TALLY_HOT_API_ int tally_lock_take_(int mode, void *lock, const char *site,
                                    const struct timespec *deadline);
TALLY_HOT_API_ tally_task tally_task_enter_(tally_task task);
TALLY_HOT_API_ void tally_task_leave_(const tally_task *task);

#define TALLY_MUTEX_(m) ((void)sizeof(pthread_mutex_lock(m)), (m))
#define TALLY_RWLOCK_(l) ((void)sizeof(pthread_rwlock_unlock(l)), (l))
#define TALLY_HERE_(name) name "\0" __FILE__ ":" TALLY_TEXT_OF_(__LINE__)
#define TALLY_TEXT_OF_(number) TALLY_TEXT_(number)
#define TALLY_TEXT_(number) #number
#define TALLY_TASK_RUN_(task, n) TALLY_TASK_RUN_NUMBERED_(task, n)
#define TALLY_TASK_RUN_NUMBERED_(task, n)                                              \
    tally_task tally_running_##n __attribute__((cleanup(tally_task_leave_), unused)) = \
        tally_task_enter_(task)

#else

/* Bare values would be warned of when the caller ignores them. */
static inline __attribute__((always_inline, no_instrument_function)) tally_task tally_no_task_(void)
{
    tally_task none = {0};
    return none;
}

static inline __attribute__((always_inline, no_instrument_function)) tally_stamp
tally_no_stamp_(void)
{
    tally_stamp none = {0};
    return none;
}

static inline __attribute__((always_inline, no_instrument_function)) tally_queue *
tally_no_queue_(void)
{
    return NULL;
}

#define tally_task_start(name) (TALLY_UNUSED_(name), tally_no_task_())
#define tally_task_resume(task) TALLY_UNUSED_(task)
#define tally_task_suspend(task) TALLY_UNUSED_(task)
#define TALLY_TASK_RUN(task) TALLY_UNUSED_(task)
#define tally_task_finish(task) TALLY_UNUSED_(task)
#define tally_task_cancel(task) TALLY_UNUSED_(task)
#define tally_queue_open(name, capacity) (TALLY_UNUSED_(name, capacity), tally_no_queue_())
#define tally_stream_open(name) (TALLY_UNUSED_(name), tally_no_queue_())
#define tally_queue_close(queue) TALLY_UNUSED_(queue)
#define tally_queue_send(queue, bytes) (TALLY_UNUSED_(queue, bytes), tally_no_stamp_())
#define tally_queue_receive(queue) TALLY_UNUSED_(queue)
#define tally_queue_receive_stamped(queue, sent) TALLY_UNUSED_(queue, sent)
#define tally_queue_drop(queue) TALLY_UNUSED_(queue)
#define tally_queue_discard(queue) TALLY_UNUSED_(queue)
#define tally_stamp_now() tally_no_stamp_()
#define tally_queue_blocked(queue, since) TALLY_UNUSED_(queue, since)
#define tally_queue_starved(queue, since) TALLY_UNUSED_(queue, since)
#define tally_queue_note(queue, text) TALLY_UNUSED_(queue, text)
#define tally_queue_notef(...) TALLY_UNUSED_(__VA_ARGS__)
#define tally_gauge_set(name, value) TALLY_UNUSED_(name, value)
#define tally_gauge_add(name, change) TALLY_UNUSED_(name, change)
#define tally_slot_set(name, text) TALLY_UNUSED_(name, text)
#define tally_slot_setf(...) TALLY_UNUSED_(__VA_ARGS__)
#define tally_mutex_lock(m) pthread_mutex_lock(m)
#define tally_mutex_lock_as(m, name) pthread_mutex_lock(m)
#define tally_mutex_trylock(m) pthread_mutex_trylock(m)
#define tally_mutex_timedlock(m, t) pthread_mutex_timedlock(m, t)
#define tally_mutex_unlock(m) pthread_mutex_unlock(m)
#define tally_rwlock_rdlock(l) pthread_rwlock_rdlock(l)
#define tally_rwlock_rdlock_as(l, name) pthread_rwlock_rdlock(l)
#define tally_rwlock_wrlock(l) pthread_rwlock_wrlock(l)
#define tally_rwlock_wrlock_as(l, name) pthread_rwlock_wrlock(l)
#define tally_rwlock_tryrdlock(l) pthread_rwlock_tryrdlock(l)
#define tally_rwlock_trywrlock(l) pthread_rwlock_trywrlock(l)
#define tally_rwlock_timedrdlock(l, t) pthread_rwlock_timedrdlock(l, t)
#define tally_rwlock_timedwrlock(l, t) pthread_rwlock_timedwrlock(l, t)
#define tally_rwlock_unlock(l) pthread_rwlock_unlock(l)
#define tally_cond_wait(cond, mutex) pthread_cond_wait(cond, mutex)
#define tally_cond_timedwait(cond, mutex, t) pthread_cond_timedwait(cond, mutex, t)

#endif
#endif
