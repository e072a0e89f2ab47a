/* Prints the CPU time, in microseconds, of a forked child that takes one lock and one block. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 500 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static double microseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e6 + (double)time.tv_usec;
}

int main(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            pthread_mutex_lock(&mutex);
            void *volatile block = malloc(1);
            pthread_mutex_unlock(&mutex);
            free(block);
            exit(0);
        }
        wait(NULL);
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%f\n", (microseconds(usage.ru_utime) + microseconds(usage.ru_stime)) / CHILDREN);
    return 0;
}
