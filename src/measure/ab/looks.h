/* How many pairs an interleaved comparison takes. Benchmarks and whole commands share this.
 *
 * The first look takes pairs for its budget. A verdict that is then unsure gets a further look, and
 * is drawn again. How many pairs a look has never depends on what they found. */
#ifndef TL_MEASURE_AB_LOOKS_H
#define TL_MEASURE_AB_LOOKS_H

#include "core/run/comparison.h"
#include "core/stats/pairing.h"
#include "measure/suite/options.h"

/* How far one benchmark, or one pair of commands, has been measured. Start from {0}. */
typedef struct tl_looks {
    size_t first_pairs;
    size_t further, placed; /* the looks at time after the first, and those at random placements */
    const char *why_unplaced;
} tl_looks;

/* Whether a first look that began at `started_ns`, with a budget of `seconds`, should add to its
 * `pairs`. `verdicts` is how many will be drawn together, or 0 for a ranking. */
bool tl_first_look_goes_on(const tl_bench_options *options, double seconds, uint64_t started_ns,
                           size_t pairs, double verdicts);

typedef struct tl_further_look {
    tl_need need;
    size_t amount;   /* for TL_NEEDS_PAIRS, in multiples of the first look; otherwise in pairs */
    uint64_t end_ns; /* however few pairs it has had by then */
    const char *activity; /* for the progress line */
} tl_further_look;

/* Begins the look that the outcome of this name asks for, unless a limit has been reached.
 * `seconds` is the budget, or the usual one if that is longer. */
tl_further_look tl_further_look_begin(tl_looks *looks, const tl_comparison *comparison,
                                      const char *name, const tl_bench_options *options,
                                      double seconds);

/* A metric's changes over the looks so far, as a comparison takes them. */
tl_pairing tl_looks_pairing(const tl_looks *looks, const tl_bench_options *options,
                            const char *name, const char *metric, tl_reals changes);

#endif
