/* The processor's configurable counters, through Apple's private kperf and kperfdata frameworks.
 * They count user space on the calling thread, for root, in one process at a time. */
#ifndef TL_RUNTIME_METER_KPERF_DARWIN_H
#define TL_RUNTIME_METER_KPERF_DARWIN_H

#include <stdbool.h>
#include <stdint.h>

typedef enum tl_count {
    TL_INSTRUCTIONS,
    TL_CYCLES,
    TL_BRANCHES,
    TL_BRANCH_MISSES,
    TL_COUNTS
} tl_count;

/* Starts counting on this thread, and returns NULL; or why it cannot, with the remedy. */
const char *tl_kperf_acquire(void);

/* After the last release, the machine's counters are free for others. */
void tl_kperf_release(void);

/* These need an acquisition. */
bool tl_kperf_has(tl_count count);
bool tl_kperf_read(uint64_t counts[TL_COUNTS]);

#endif
