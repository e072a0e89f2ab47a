/* The vocabulary that the translator and its callers share. */
#ifndef TL_CORE_EXACT_COUNTS_H
#define TL_CORE_EXACT_COUNTS_H

#include <stdint.h>

enum {
    TL_EXACT_INSTRUCTIONS, /* a repeated string instruction is one */
    TL_EXACT_BRANCHES,     /* jumps, taken or not, calls and returns */
    TL_EXACT_REP_ITERATIONS,
    TL_EXACT_SYSCALLS, /* not the clock reads that the vDSO would serve */
    TL_EXACT_COUNTS
};

typedef struct {
    uint64_t value[TL_EXACT_COUNTS];
} tl_exact_counts;

/* The CPU that the program is told it runs on. */
typedef enum {
    TL_CPU_DEFAULT, /* x86-64-v3, or the best level below it that this machine can run */
    TL_CPU_V2,
    TL_CPU_V3,
    TL_CPU_NATIVE
} tl_cpu_level;

typedef enum {
    TL_PROFILE_NONE,    /* totals only, which is fastest */
    TL_PROFILE_WHOLE,   /* everything that is counted */
    TL_PROFILE_BRACKETS /* only what the program selects with tl_exact_profile_weight */
} tl_exact_profiling;

/* Things a program did that can make its counts differ between runs, likeliest cause first. */
enum {
    TL_HINT_THREADS = 1 << 0,
    TL_HINT_RANDOM = 1 << 1,    /* getrandom, /dev/urandom, rdrand */
    TL_HINT_ADDRESSES = 1 << 2, /* a mapping could not be put at its repeatable address */
    TL_HINT_SIGNALS = 1 << 3,
    TL_HINT_CLOCK = 1 << 4,
    TL_HINT_PROCESSES = 1 << 5
};

enum { TL_EXACT_WHY_SIZE = 320, TL_EXACT_PATH_SIZE = 4096 };

#endif
