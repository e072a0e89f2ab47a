/* cmocka, with the headers that it expects first, and a few conveniences. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline void exit_as_skipped(int status, void *unused)
{
    enum { SKIPPED = 77 }; /* the exit status that CTest is told to show as a skip */
    (void)unused;
    fflush(NULL);
    _exit(status ? status : SKIPPED);
}

/* cmocka's own counts a skip as a pass. Print "skipped: " and the reason before this. */
#undef skip
#define skip() (on_exit(exit_as_skipped, NULL), _skip(__FILE__, __LINE__))

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Unlike cmocka's own checks, the static analyser can see that this does not return. */
#define require(condition)              \
    do {                                \
        if (!(condition)) {             \
            fail_msg("%s", #condition); \
            abort();                    \
        }                               \
    } while (0)

#define assert_near(actual, expected, tolerance)                             \
    do {                                                                     \
        double actual_ = (double)(actual), expected_ = (double)(expected);   \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                     \
            fail_msg("%s is %.17g, not %.17g", #actual, actual_, expected_); \
    } while (0)

#define assert_contains(text, part)                                          \
    do {                                                                     \
        const char *text_ = (text);                                          \
        if (!text_ || !strstr(text_, part))                                  \
            fail_msg("\"%s\" lacks \"%s\"", text_ ? text_ : "(null)", part); \
    } while (0)

/* A seeded generator (splitmix64) for property tests. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

#endif
