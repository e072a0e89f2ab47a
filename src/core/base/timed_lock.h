/* pthread's timed locks, which macOS lacks. They return what pthread does. */
#ifndef TL_CORE_BASE_TIMED_LOCK_H
#define TL_CORE_BASE_TIMED_LOCK_H

#include <time.h>

int tl_mutex_lock_until(void *mutex, const struct timespec *deadline);
int tl_rwlock_read_until(void *lock, const struct timespec *deadline);
int tl_rwlock_write_until(void *lock, const struct timespec *deadline);

#endif
