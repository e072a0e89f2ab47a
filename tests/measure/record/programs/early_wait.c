/* A library whose constructor takes the process's first lock, before the hooks' own has run. While
 * the hooks look up libc's functions, a second thread waits on a condition. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static void *wait_briefly(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0});
    pthread_mutex_unlock(&mutex);
    puts("waited");
    return unused;
}

void *dlvsym(void *handle, const char *name, const char *version)
{
    static int calls;
    pthread_t thread;
    if (calls++ == 0 && pthread_create(&thread, NULL, wait_briefly, NULL) == 0)
        pthread_join(thread, NULL);
    return ((__typeof__(dlvsym) *)dlsym(RTLD_NEXT, "dlvsym"))(handle, name, version);
}

__attribute__((constructor)) static void lock_first(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}
