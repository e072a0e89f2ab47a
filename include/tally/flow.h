/* Probes that show where a concurrent program waits: in tasks, in queues and for locks.
 *
 * The probes only watch. Your program keeps its own scheduler, queues and locks, and tells tally
 * what they do. The figures join the report of the spans, and are started, stopped, reset and saved
 * with them; see span.h, which also says what that report does to your process.
 *
 * No set-up is needed, and any thread may call anything here. Things that share a name share a row
 * of the report, and names are copied. A probe never calls malloc, leaves errno alone, keeps no
 * descriptor, and takes at most 1 KiB of your stack. When memory runs out it records nothing, and
 * the report says so.
 *
 * With -DTALLY_DISABLE the lock calls become pthread's own, and the rest compile to nothing. */
#ifndef TALLY_FLOW_H
#define TALLY_FLOW_H

#include "span.h"
#include <pthread.h>

/* A handle to a task: a piece of work that is suspended and resumed, such as a request, a coroutine
 * or a fibre. It may be copied. A handle of zeros, or one whose task has ended, does no harm. */
typedef struct tally_task {
    uint64_t token;
} tally_task;

/* A moment, by the profiler's clock. It means something only to the functions that take one. */
typedef struct tally_stamp {
    uint64_t ticks;
} tally_stamp;

/* The figures of one of your queues or streams; it holds no items itself. A handle stays valid as
 * long as the process, and every function ignores NULL. */
typedef struct tally_queue tally_queue;

#ifndef TALLY_DISABLE

/* Tasks. The report gives their latency, split into the time that they ran and that they waited. */

/* Starts a task, which counts as waiting until its first resume. While nothing is being recorded,
 * it returns a handle of zeros. */
TALLY_HOT_API_ tally_task tally_task_start(const char *name);

/* From a resume to the next suspend, what the calling thread spends is charged to the task. Spans
 * begun meanwhile lie under the task's name. Those that are open at the suspend leave with it, and
 * carry on wherever it is next resumed. Suspend a task before another thread can resume it. */
TALLY_HOT_API_ void tally_task_resume(tally_task task);
TALLY_HOT_API_ void tally_task_suspend(tally_task task);

/* Resumes a task, and suspends it at the end of the enclosing scope. If it is finished or cancelled
 * meanwhile, that takes effect there. */
#define TALLY_TASK_RUN(task) TALLY_TASK_RUN_(task, __COUNTER__)

/* Each ends a task, whether or not it is running. If another thread is running it, it ends when
 * that thread suspends it. Only the first end counts. Spans still open in it are reported as
 * unfinished.
 */
TALLY_HOT_API_ void tally_task_finish(tally_task task);
TALLY_HOT_API_ void tally_task_cancel(tally_task task);

/* Queues and streams. Call these beside your own queue's operations; none of them moves an item or
 * waits. The report gives the queue's depth over time, and how long its items waited. */

/* Begins to watch a queue. `capacity` is in items, or 0 if there is no limit. Returns NULL when
 * memory is out. */
TALLY_API tally_queue *tally_queue_open(const char *name, uint64_t capacity);

/* Begins to watch a stream: a queue with only one end in this program, such as a socket. It has no
 * depth. Call tally_queue_send for each read or write. */
TALLY_API tally_queue *tally_stream_open(const char *name);

/* Says that your queue is closed. Its row shows so once every open of that name has been matched.
 * The handle stays valid, and items may still be received. */
TALLY_API void tally_queue_close(tally_queue *queue);

/* Says that an item of `bytes` is going in. Call it before a receiver can see the item. The stamp
 * is needed only for tally_queue_receive_stamped. */
TALLY_HOT_API_ tally_stamp tally_queue_send(tally_queue *queue, uint64_t bytes);

/* Says that the oldest item has come out. */
TALLY_HOT_API_ void tally_queue_receive(tally_queue *queue);

/* Says that the item which was sent at `sent` has come out. Use it for a queue that is not first
 * in, first out, and for queues that share a name; keep the stamp with the item. */
TALLY_HOT_API_ void tally_queue_receive_stamped(tally_queue *queue, tally_stamp sent);

/* Both count an item as dropped. Call the first for one that was turned away and never sent, and
 * the second for one that was sent and then thrown out. */
TALLY_HOT_API_ void tally_queue_drop(tally_queue *queue);
TALLY_HOT_API_ void tally_queue_discard(tally_queue *queue);

/* To time a wait, take a stamp before it. Afterwards pass that to tally_queue_blocked if a sender
 * waited for room, or to tally_queue_starved if a receiver waited for an item. */
TALLY_HOT_API_ tally_stamp tally_stamp_now(void);
TALLY_HOT_API_ void tally_queue_blocked(tally_queue *queue, tally_stamp since);
TALLY_HOT_API_ void tally_queue_starved(tally_queue *queue, tally_stamp since);

/* Each keeps a note about an item, cut to 79 bytes. The report shows a queue's latest four. */
TALLY_HOT_API_ void tally_queue_note(tally_queue *queue, const char *text);
TALLY_API void tally_queue_notef(tally_queue *queue, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gauges and slots. Each is made by the first call with its name. */

/* These set or change a gauge: a number whose last value, range and history are reported. Values
 * that are not finite are ignored. */
TALLY_HOT_API_ void tally_gauge_set(const char *name, double value);
TALLY_HOT_API_ void tally_gauge_add(const char *name, double change);

/* These set a slot: a text, cut to 79 bytes, whose last value is reported. */
TALLY_HOT_API_ void tally_slot_set(const char *name, const char *text);
TALLY_API void tally_slot_setf(const char *name, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Locks. The report gives how often each was contended, and how long it was awaited and held. */

/* Each locks or unlocks your own pthread lock, and takes and returns what its pthread namesake
 * does. A global or static lock is named by its symbol, for which its first use reads the program's
 * file. Any other is named by the text of the argument. */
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

/* These are the same, but give the lock a name of your own, which must be a string literal. */
#define tally_mutex_lock_as(m, name) tally_mutex_lock_(TALLY_MUTEX_(m), TALLY_HERE_("=" name))
#define tally_rwlock_rdlock_as(l, name) \
    tally_lock_take_(1, TALLY_RWLOCK_(l), TALLY_HERE_("=" name), NULL)
#define tally_rwlock_wrlock_as(l, name) \
    tally_lock_take_(2, TALLY_RWLOCK_(l), TALLY_HERE_("=" name), NULL)

/* Use these for pthread_cond_wait and pthread_cond_timedwait, so that the mutex does not count as
 * held during the wait. */
TALLY_API int tally_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex);
TALLY_API int tally_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                   const struct timespec *deadline);

/* The rest serves the macros above; do not call it directly. A lock is void * because strict C
 * hides pthread_rwlock_t. `site` is a name, a NUL, and then a file and line. `mode` is 0 for a
 * mutex, 1 for reading and 2 for writing. */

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

/* These are functions because compilers warn of a bare value that the caller ignores. */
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
