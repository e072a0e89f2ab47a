/* One runtime for each process, as in process/copies.h. The hooks of `tally record --locks` call it
 * too. */
#ifndef TL_RUNTIME_FLOW_OWNER_H
#define TL_RUNTIME_FLOW_OWNER_H

#include "runtime/flow/lock.h"
#include "runtime/process/copies.h"
#include <tally/flow.h>

/* Static copies of earlier releases call this, so up to cond_wait it cannot change. */
typedef struct tl_flow_runtime {
    tally_task (*task_start)(const char *name);
    void (*task_resume)(tally_task task), (*task_suspend)(tally_task task);
    void (*task_finish)(tally_task task), (*task_cancel)(tally_task task);
    tally_task (*task_enter)(tally_task task);
    void (*task_leave)(const tally_task *task);
    tally_queue *(*queue_open)(const char *name, uint64_t capacity);
    tally_queue *(*stream_open)(const char *name);
    void (*queue_close)(tally_queue *queue);
    tally_stamp (*send)(tally_queue *queue, uint64_t bytes);
    void (*receive)(tally_queue *queue), (*drop)(tally_queue *queue),
        (*discard)(tally_queue *queue);
    void (*receive_stamped)(tally_queue *queue, tally_stamp sent);
    tally_stamp (*now)(void);
    void (*blocked)(tally_queue *queue, tally_stamp since);
    void (*starved)(tally_queue *queue, tally_stamp since);
    void (*note)(tally_queue *queue, const char *text);
    void (*gauge_set)(const char *name, double value),
        (*gauge_add)(const char *name, double change);
    void (*slot_set)(const char *name, const char *text);
    int (*take)(const tl_attempt *attempt);
    int (*mutex_lock_from)(void *mutex, const void *caller);
    int (*rwlock_lock_from)(tl_lock_mode mode, void *lock, const void *caller);
    int (*mutex_unlock)(void *mutex), (*rwlock_unlock)(void *lock);
    int (*cond_wait)(void *cond, void *mutex, const tl_deadline *deadline);
    /* This is for the hooks alone, which are of the same release. */
    void (*adopt)(const tl_pthread *beneath);
} tl_flow_runtime;

/* Only the shared library defines it. */
extern const tl_flow_runtime tl_flow_runtime_1 TL_SHARED __attribute__((weak));

/* The runtime to pass calls to, or NULL if this copy does the work. */
TL_INLINE const tl_flow_runtime *tl_flow_owner(void)
{
    return tl_owning_copy() ? &tl_flow_runtime_1 : NULL;
}

#endif
