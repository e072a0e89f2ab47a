#include "core/base/proc_darwin.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static uint64_t own_number(void)
{
    uint64_t number = 0;
    pthread_threadid_np(NULL, &number);
    return number;
}

int tl_thread_id(void)
{
    return tl_thread_shorten(own_number());
}

/* The number with these low bits that is nearest to the caller's. */
static uint64_t number_of(int id)
{
    const uint64_t half = (uint64_t)1 << 30, own = own_number();
    return own + (((uint64_t)id - own + half) & INT32_MAX) - half;
}

bool tl_thread_info(int id, struct proc_threadinfo *info)
{
    return proc_pidinfo(getpid(), PROC_PIDTHREADID64INFO, number_of(id), info, sizeof *info) ==
           sizeof *info;
}

bool tl_thread_is_gone(int id)
{
    struct proc_threadinfo info;
    return !tl_thread_info(id, &info) && errno == ESRCH;
}

bool tl_thread_may_be_last(void)
{
    struct proc_taskinfo task;
    return tl_task_info(&task) && task.pti_threadnum == 1;
}

void tl_thread_set_name(const char *name)
{
    pthread_setname_np(name);
}

/* The stack's address is that of its upper end. */
tl_thread_stack tl_thread_find_stack(void)
{
    const uintptr_t *end = pthread_get_stackaddr_np(pthread_self());
    return (tl_thread_stack){(uintptr_t)end - pthread_get_stacksize_np(pthread_self()), end - 1};
}
