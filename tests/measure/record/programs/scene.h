/* A test program plays the scene that its first argument names. */
#ifndef TESTS_RECORD_SCENE_H
#define TESTS_RECORD_SCENE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define APART static __attribute__((noinline))
#else
#define APART static __attribute__((noipa))
#endif

#define CHECK(condition)                                 \
    do {                                                 \
        if (!(condition)) {                              \
            fprintf(stderr, "not so: %s\n", #condition); \
            exit(1);                                     \
        }                                                \
    } while (0)

/* Keeps an allocation from being optimised away, and the call before it from becoming a jump. */
static inline __attribute__((always_inline)) void *keep(void *block)
{
#ifdef __clang_analyzer__
    static void *kept; /* the leaks are meant */
    kept = block;
#endif
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

#define SCENE(name)                                \
    if (argc > 1 && strcmp(argv[1], #name) == 0) { \
        name();                                    \
        return 0;                                  \
    }

#endif
