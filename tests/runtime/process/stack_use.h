/* Measures how much of a thread's stack a function takes, by seeing how much of a pattern it
 * overwrites. Link with -z now, or the loader's lazy binding is measured too. */
#ifndef TESTS_PROCESS_STACK_USE_H
#define TESTS_PROCESS_STACK_USE_H

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MEASURED_STACK_SIZE = 256 << 10, STACK_PATTERN = 0xa5, OWN_FRAME_SIZE = 128 };

typedef struct stack_measurement {
    void (*function)(void);
    unsigned char *low;
    size_t used, used_to_the_end; /* the second includes what runs as the thread ends */
    unsigned char *start;
} stack_measurement;

__attribute__((no_instrument_function)) static inline size_t
stack_used_so_far(const stack_measurement *m)
{
    const volatile unsigned char *at = m->low;
    while (at < m->start && *at == STACK_PATTERN)
        at++;
    return (size_t)(m->start - at);
}

__attribute__((no_instrument_function)) static inline void *run_measured(void *measurement)
{
    stack_measurement *m = (stack_measurement *)measurement;
    m->start = (unsigned char *)__builtin_frame_address(0);
    /* Some versions of glibc have already gone deep, to start the thread. */
    for (volatile unsigned char *at = m->low; at < m->start - OWN_FRAME_SIZE; at++)
        *at = STACK_PATTERN;
    m->function();
    m->used = stack_used_so_far(m);
    return NULL;
}

/* Runs the function on a new thread. The figures include the function's own frame. */
__attribute__((no_instrument_function)) static inline stack_measurement
measure_stack(void (*function)(void))
{
    stack_measurement m = {.function = function};
    pthread_attr_t attributes;
    pthread_t thread;
    if (posix_memalign((void **)&m.low, 1 << 16, MEASURED_STACK_SIZE) != 0)
        abort();
    memset(m.low, STACK_PATTERN, MEASURED_STACK_SIZE);
    if (pthread_attr_init(&attributes) ||
        pthread_attr_setstack(&attributes, m.low, MEASURED_STACK_SIZE) ||
        pthread_create(&thread, &attributes, run_measured, &m) || pthread_join(thread, NULL))
        abort();
    m.used_to_the_end = stack_used_so_far(&m);
    pthread_attr_destroy(&attributes);
    free(m.low);
    return m;
}

#endif
