/* A plug-in that takes the lock named by -DLOCK, -DTIMES times. All builds have the same layout. */
#include <pthread.h>

static pthread_mutex_t LOCK = PTHREAD_MUTEX_INITIALIZER;

void run(void)
{
    for (volatile int i = 0; i < TIMES; i++) {
        pthread_mutex_lock(&LOCK);
        pthread_mutex_unlock(&LOCK);
    }
}
