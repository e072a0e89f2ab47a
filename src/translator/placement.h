/* Random placement of translated code.
 *
 * Where a loop falls within a cache line can double its time, so an edit to unrelated code can look
 * like a regression. The translator lays code out afresh in any case. Given a seed, it counts
 * nothing and puts each run of blocks at a random offset, so that two programs can be timed over
 * many placements with no relinking. */
#ifndef TL_TRANSLATOR_PLACEMENT_H
#define TL_TRANSLATOR_PLACEMENT_H

#include "translator/process.h"
#include "translator/scan.h"

static inline bool tl_randomises_placement(void)
{
    return tl_process.appendix && tl_process.appendix->placement_seed;
}

/* Moves the cache's cursor to where the block is to start. Without a seed, it does nothing. */
void tl_place_block(const tl_block_plan *plan);

#endif
