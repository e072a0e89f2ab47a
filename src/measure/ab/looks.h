/* How much more is measured when a verdict asks for it. Benchmarks and whole commands share this.
 */
#ifndef TL_MEASURE_AB_LOOKS_H
#define TL_MEASURE_AB_LOOKS_H

#include <stddef.h>

enum { TL_LOOKS = 3 };

/* A verdict that is unsure gets more pairs, and is drawn again. Each look is another chance of a
 * false alarm, so the looks share the chance that is allowed, and their shares add up to 1. */
typedef struct tl_look {
    size_t times_the_first; /* how many pairs it has in all */
    double alpha_share;
} tl_look;

static const tl_look tl_looks[TL_LOOKS] = {{1, 0.5}, {3, 0.25}, {6, 0.25}};

/* A later look ends after this many times the budget, however few pairs it has had. */
enum { TL_MOST_BUDGETS_IN_A_LOOK = 15 };

/* The pairs that each look at random placements adds. */
static const size_t tl_placed_pairs[TL_LOOKS] = {12, 18, 30};

#endif
