/* The simulated processor as its users see it: what it counts, and what can be chosen of it.
 * docs/simulator.md describes the model. */
#ifndef TL_CORE_EXACT_SIMULATED_H
#define TL_CORE_EXACT_SIMULATED_H

#include "core/exact/counts.h"

#include <stdbool.h>
#include <stddef.h>

/* Raised by every change that moves a figure. Runs of two versions must not be compared. */
enum { TL_SIM_VERSION = 1 };

/* These go on from the exact counts, so that one index serves for both. */
enum {
    TL_SIM_CYCLES = TL_EXACT_COUNTS, /* always exactly the sum of the next four */
    TL_SIM_COMPUTE_CYCLES,
    TL_SIM_MEMORY_CYCLES,
    TL_SIM_BRANCH_CYCLES,
    TL_SIM_KERNEL_CYCLES,
    TL_SIM_L1D_MISSES,
    TL_SIM_L1I_MISSES,
    TL_SIM_L2_MISSES,
    TL_SIM_LLC_MISSES,
    TL_SIM_BRANCH_MISSES,
    TL_SIM_ATOMICS, /* locked instructions: exact, but counted only while simulating */
    TL_SIM_COUNTS
};

/* The exact counts, and then the simulated ones. None of them ever falls. */
typedef struct {
    uint64_t value[TL_SIM_COUNTS];
} tl_sim_counts;

enum { TL_SIM_L1I, TL_SIM_L1D, TL_SIM_L2, TL_SIM_LLC, TL_SIM_CACHES };
enum { TL_SIM_LINE = 64, TL_SIM_MOST_WAYS = 32, TL_SIM_TEXT_SIZE = 128 };

typedef struct {
    uint32_t bytes, ways; /* the number of sets is a power of two. L1I has no sets, and 0 ways */
} tl_sim_cache;

typedef struct {
    tl_sim_cache caches[TL_SIM_CACHES];
    bool prefetches;
    bool samples; /* long runs are timed only in intervals */
} tl_sim_processor;

typedef struct {
    uint32_t version;
    tl_sim_processor processor;
} tl_sim_model;

/* The processor that docs/simulator.md describes. */
extern const tl_sim_processor tl_sim_standard;

/* Sets `processor` to the standard one, changed by a list such as "l1d=48K,llc=8M/16,prefetch=off".
 * The caches are l1i, l1d, l2 and llc, and a number after a slash gives the ways. NULL and ""
 * change nothing. Returns 0, or -EINVAL with the cause and the fix in `why`. */
int tl_sim_parse(const char *text, tl_sim_processor *processor, char why[TL_EXACT_WHY_SIZE]);

/* Writes every setting, in the form that tl_sim_parse reads. Equal processors give equal text. */
void tl_sim_describe(const tl_sim_processor *processor, char text[TL_SIM_TEXT_SIZE]);

#endif
