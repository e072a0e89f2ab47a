/* What Apple's versions of the standard headers add. The build includes it in every file. */
#ifndef FAKE_APPLE_H
#define FAKE_APPLE_H

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

#define CLOCK_UPTIME_RAW CLOCK_MONOTONIC_RAW
#define F_SETNOSIGPIPE 73
#define F_GETNOSIGPIPE 74
#define pthread_setname_np(name) pthread_setname_np(pthread_self(), name)

int issetugid(void);
int pthread_is_threaded_np(void);
int pthread_threadid_np(void *thread, uint64_t *number);
void *pthread_get_stackaddr_np(pthread_t thread);
size_t pthread_get_stacksize_np(pthread_t thread);

#endif
