/* The values in a range of arguments. */
#ifndef TL_RUNTIME_BENCH_FAMILY_H
#define TL_RUNTIME_BENCH_FAMILY_H

#include "core/base/memory.h"
#include <stdint.h>

/* `first`, `last` and, between them, 0 and the powers of `base` of either sign. */
enum { TL_MOST_IN_RANGE = 2 * 63 + 3 };

/* Stores them in rising order, and returns how many: 0 if `last` is under `first` or `base` under
 * 2. */
size_t tl_range_values(int64_t first, int64_t last, int64_t base, int64_t values[TL_MOST_IN_RANGE]);

#endif
