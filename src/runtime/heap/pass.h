/* What the benchmark runner asks of the allocation tracer, for --sites. */
#ifndef TL_RUNTIME_HEAP_PASS_H
#define TL_RUNTIME_HEAP_PASS_H

#include "core/base/error.h"
#include "core/run/stacks.h"

enum { TL_PASS_SITES = 25 };

/* Forgets all sites so far, and gets ready to take the stack of every allocation. Nothing is
 * recorded until a weight is set. Fails if the hooks are blind, or after tl_heap_bypass. */
TL_SHARED int tl_sites_prepare(tally_error *err);

/* What each allocation counts for from now on, on every thread: +1 in a long run, -1 in a short
 * one, and 0 outside the measured brackets. */
TL_SHARED void tl_sites_weigh(int weight);

/* Names the sites, divides their figures by `steps`, and puts those that allocate most in the empty
 * `sites`, with all their text in `arena`. Sites that cancelled out are left out. */
TL_SHARED int tl_sites_take(tl_arena *arena, double steps, tl_run_sites *sites, tally_error *err);

#endif
