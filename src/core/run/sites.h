/* Operations on lists of sites. They share frames and text rather than copy them, and may call
 * malloc through qsort. */
#ifndef TL_CORE_RUN_SITES_H
#define TL_CORE_RUN_SITES_H

#include "core/run/stacks.h"

/* Orders by frames, span and pool. 0 means the same site. */
int tl_site_compare(const tl_run_site *a, const tl_run_site *b);

/* Adds up sites that are the same, and puts the costliest first. The result does not depend on
 * the order that they came in. */
void tl_sites_settle(tl_run_sites *sites);

/* Bounds the size of a run. Sites that are among the first `limit` by no figure keep only their
 * innermost frames, so the figures still add up. Settles them too. */
void tl_sites_trim(tl_arena *arena, tl_run_sites *sites, size_t limit);

/* Settles and trims both lists, as is done before a run is saved. */
void tl_stacks_finish(tl_arena *arena, tl_run_stacks *stacks);

#endif
