/* Which processors the calling thread may run on. These may change errno. */
#ifndef TL_CORE_BASE_CPUS_H
#define TL_CORE_BASE_CPUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TL_MOST_CPUS = 1024 };

typedef struct tl_cpus {
    uint64_t words[TL_MOST_CPUS / 64];
} tl_cpus;

static inline bool tl_cpus_have(const tl_cpus *cpus, size_t cpu)
{
    return cpus->words[cpu / 64] >> cpu % 64 & 1;
}

/* These return 0 or a negative errno, which is -ENOTSUP where threads cannot be pinned. */
int tl_cpus_allowed(tl_cpus *cpus);
int tl_cpus_confine(const tl_cpus *cpus); /* async-signal-safe */
int tl_cpus_stay_here(void);

/* How long these processors have been idle, added up; NaN where the system does not say. */
double tl_cpus_idle_ns(const tl_cpus *cpus);

#endif
