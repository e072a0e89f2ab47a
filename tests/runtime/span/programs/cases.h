/* A test program is a list of cases, of which its first argument picks one. */
#ifndef TESTS_SPAN_CASES_H
#define TESTS_SPAN_CASES_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/meter.h>
#include <tally/span.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))

typedef struct test_case {
    const char *name;
    void (*run)(void);
} test_case;

#define CASE(function)      \
    {                       \
#function, function \
    }
#define MAIN(...)                                                              \
    int main(int argc, char **argv)                                            \
    {                                                                          \
        static const test_case cases[] = {__VA_ARGS__, {NULL, NULL}};          \
        const test_case *chosen = cases;                                       \
        while (chosen->name && argc > 1 && strcmp(chosen->name, argv[1]) != 0) \
            chosen++;                                                          \
        CHECK(chosen->name);                                                   \
        chosen->run();                                                         \
        return 0;                                                              \
    }

static inline uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

static inline void on_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

/* A figure from /proc/self/status. */
static inline long status_of(const char *key)
{
    static char text[8192];
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *line = strstr(text, key);
    CHECK(line);
    return strtol(line + strlen(key), NULL, 10);
}

#endif
