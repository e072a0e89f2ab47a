/* The only wait for a lock that can be given up here is a series of tries. */
#include "core/base/compiler.h"
#include "core/base/thread.h"
#include "core/base/timed_lock.h"

enum { NAP_NS = 100000 };

/* 0 after a nap, or why there is to be no other try. */
static int nap_before(const struct timespec *deadline)
{
    TL_KEEP_ERRNO;
    struct timespec now;
    if (deadline->tv_nsec < 0 || deadline->tv_nsec >= 1000000000)
        return EINVAL;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec > deadline->tv_sec ||
        (now.tv_sec == deadline->tv_sec && now.tv_nsec >= deadline->tv_nsec))
        return ETIMEDOUT;
    TL_NO_CANCEL; /* waiting for a lock is no cancellation point */
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return 0;
}

int tl_mutex_lock_until(void *mutex, const struct timespec *deadline)
{
    int status;
    while ((status = pthread_mutex_trylock(mutex)) == EBUSY && !(status = nap_before(deadline)))
        continue;
    return status;
}

int tl_rwlock_read_until(void *lock, const struct timespec *deadline)
{
    int status;
    while ((status = pthread_rwlock_tryrdlock(lock)) == EBUSY && !(status = nap_before(deadline)))
        continue;
    return status;
}

int tl_rwlock_write_until(void *lock, const struct timespec *deadline)
{
    int status;
    while ((status = pthread_rwlock_trywrlock(lock)) == EBUSY && !(status = nap_before(deadline)))
        continue;
    return status;
}
