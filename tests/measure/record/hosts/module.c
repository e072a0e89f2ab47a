/* A plug-in that takes the lock named by -DLOCK, -DTIMES times. All builds have the same layout. */
#ifdef ANNOTATED
#include <tally/flow.h>
#define pthread_mutex_lock(m) tally_mutex_lock_(m, TALLY_HERE_("lock"))
#define pthread_mutex_unlock(m) tally_mutex_unlock_(m)
#else
#include <pthread.h>
#endif

#ifndef TIMES
#define TIMES 1
#endif

static pthread_mutex_t LOCK = PTHREAD_MUTEX_INITIALIZER;

void run(void)
{
    for (volatile int i = 0; i < TIMES; i++) {
        pthread_mutex_lock(&LOCK);
        pthread_mutex_unlock(&LOCK);
    }
}
