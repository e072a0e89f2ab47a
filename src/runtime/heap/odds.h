/* Which allocations are sampled. Samples fall at random along a line on which each allocation takes
 * up its size plus a fixed length. So every call has a floor of chance, the chance rises with size,
 * and no pattern in the program can line up with the gaps. Large blocks are always taken. */
#ifndef TL_RUNTIME_HEAP_ODDS_H
#define TL_RUNTIME_HEAP_ODDS_H

#include <stddef.h>
#include <stdint.h>

enum { TL_CALL_LENGTH = 2048, TL_SPARSEST = 1000000 };

/* The size from which every block is sampled. */
size_t tl_odds_certain(uint64_t one_in);

/* The distance to the next sample. `random` is any state but 0. */
int64_t tl_odds_gap(uint64_t one_in, uint64_t *random);

/* How many allocations a sample of this size stands for: the inverse of its chance. */
double tl_odds_weight(uint64_t one_in, size_t size);

#endif
