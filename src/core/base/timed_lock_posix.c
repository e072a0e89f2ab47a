#include "core/base/timed_lock.h"
#include <pthread.h>

int tl_mutex_lock_until(void *mutex, const struct timespec *deadline)
{
    return pthread_mutex_timedlock(mutex, deadline);
}

int tl_rwlock_read_until(void *lock, const struct timespec *deadline)
{
    return pthread_rwlock_timedrdlock(lock, deadline);
}

int tl_rwlock_write_until(void *lock, const struct timespec *deadline)
{
    return pthread_rwlock_timedwrlock(lock, deadline);
}
